// TEAM neighbouring work-items that share one piece of work.

// Orders the team's accesses to both local and global memory.
FUNCTION void team_barrier() {
  if (TEAM <= 32) {
    warp_barrier();
  } else {
    full_barrier();
  }
}

FUNCTION int member() { return thread_index() % TEAM; }
