// Keeps the device waiting. Each round needs the one before, and the compiler cannot know `factor`.
KERNEL(1)
delay(Size first_group, GLOBAL float* to, int rounds, float factor) {
  float value = factor;
  for (int round = 0; round < rounds; ++round) value = value * factor + 1;
  *to = value;
}
