-- The latest results of `bench`. All rows of a device and problem compare with the same kernel of ours.
CREATE TABLE benchmarks (
  device INTEGER NOT NULL REFERENCES devices,
  problem INTEGER NOT NULL REFERENCES problems,
  role TEXT NOT NULL,    -- ours, default, peer or guest (another device's winner)
  name TEXT NOT NULL,    -- Our kernel's origin, the peer, or the guest's device.
  seconds REAL,          -- Null if it failed.
  ratio REAL,            -- Its time over ours, in the same rounds.
  detail TEXT NOT NULL,  -- Our kernel and its config, the peer's version, or why it failed.
  measured TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  PRIMARY KEY (device, problem, role, name)
);
