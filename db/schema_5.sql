-- A few kernels that together serve a family of problems, such as all aligned f32 GEMMs with B transposed.
CREATE TABLE portfolios (
  device INTEGER NOT NULL REFERENCES devices,
  problem INTEGER NOT NULL REFERENCES problems,  -- The family's typical one.
  origin TEXT NOT NULL,          -- tuned or imported
  gain REAL NOT NULL,            -- The defaults' time over its own, in the geometric mean. It is used if that exceeds 1.
  lowest_gain REAL NOT NULL,
  test_shapes INTEGER NOT NULL,  -- On which those two were measured. It was not trained on them.
  PRIMARY KEY (device, problem)
);

CREATE TABLE members (
  device INTEGER NOT NULL,
  problem INTEGER NOT NULL,
  place INTEGER NOT NULL,
  kernel TEXT NOT NULL,
  config TEXT NOT NULL,
  children TEXT NOT NULL,
  source_hash TEXT NOT NULL,
  weights TEXT NOT NULL,  -- Its cost model. A JSON object: the seconds that each term takes.
  PRIMARY KEY (device, problem, place),
  FOREIGN KEY (device, problem) REFERENCES portfolios
);
