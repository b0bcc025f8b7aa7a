CREATE TABLE devices (
  id INTEGER PRIMARY KEY,
  vendor TEXT NOT NULL,
  model TEXT NOT NULL,
  architecture TEXT NOT NULL,  -- Empty if unknown.
  compute_units INTEGER NOT NULL,
  backend TEXT NOT NULL,
  driver TEXT NOT NULL,
  compiler TEXT NOT NULL,
  name TEXT NOT NULL,
  UNIQUE (vendor, model, architecture, compute_units, backend, driver, compiler)
);

CREATE TABLE ceilings (
  device INTEGER NOT NULL REFERENCES devices,
  name TEXT NOT NULL,
  value REAL NOT NULL,
  PRIMARY KEY (device, name)
);

CREATE TABLE problems (
  id INTEGER PRIMARY KEY,
  op TEXT NOT NULL,
  type TEXT NOT NULL,
  math TEXT NOT NULL,
  m INTEGER NOT NULL,  -- A size that the operation lacks is 0.
  n INTEGER NOT NULL,
  k INTEGER NOT NULL,
  batch INTEGER NOT NULL,
  attributes TEXT NOT NULL,  -- Such as 'transa=N transb=T align=16'.
  UNIQUE (op, type, math, m, n, k, batch, attributes)
);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  device INTEGER NOT NULL REFERENCES devices,
  version TEXT NOT NULL,
  strategy TEXT NOT NULL,
  seed INTEGER NOT NULL,
  budget_seconds REAL,
  started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

CREATE TABLE trials (  -- Only ever appended to.
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES runs,
  problem INTEGER NOT NULL REFERENCES problems,
  kernel TEXT NOT NULL,
  config TEXT NOT NULL,    -- A JSON object of integers.
  children TEXT NOT NULL,  -- A JSON object: kernel, config and children for each role.
  source_hash TEXT NOT NULL,
  stage TEXT NOT NULL,    -- screen or final
  outcome TEXT NOT NULL,  -- measured, rejected, build_failed, wrong_answer, crashed or timed_out
  seconds REAL,
  spread REAL,
  detail TEXT NOT NULL,
  ended TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX trials_by_problem ON trials (problem);

CREATE TABLE winners (
  device INTEGER NOT NULL REFERENCES devices,
  problem INTEGER NOT NULL REFERENCES problems,
  kernel TEXT NOT NULL,
  config TEXT NOT NULL,
  children TEXT NOT NULL,
  source_hash TEXT NOT NULL,
  origin TEXT NOT NULL,  -- tuned or imported
  seconds REAL NOT NULL,
  spread REAL NOT NULL,
  default_seconds REAL,
  promoted TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  PRIMARY KEY (device, problem)
);
