-- Times from an imported run are claims: they suggest configs to the search, and are never compared with our own.
ALTER TABLE runs ADD COLUMN origin TEXT NOT NULL DEFAULT 'tuned';  -- tuned or imported

-- Every winner that an import has brought. The best also stands in `winners`, unless that has one that was tuned here.
CREATE TABLE candidates (
  device INTEGER NOT NULL REFERENCES devices,
  problem INTEGER NOT NULL REFERENCES problems,
  kernel TEXT NOT NULL,
  config TEXT NOT NULL,
  children TEXT NOT NULL,
  source_hash TEXT NOT NULL,
  seconds REAL NOT NULL,
  spread REAL NOT NULL,
  default_seconds REAL,
  library TEXT,
  library_seconds REAL,
  library_spread REAL,
  is_known INTEGER NOT NULL  -- Whether the release that imported it could run it.
);
CREATE INDEX candidates_by_problem ON candidates (problem, device);

-- Winners, from any source, that failed a check on this device.
CREATE TABLE quarantine (
  device INTEGER NOT NULL REFERENCES devices,
  problem INTEGER NOT NULL REFERENCES problems,
  kernel TEXT NOT NULL,
  config TEXT NOT NULL,
  children TEXT NOT NULL,
  source_hash TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (device, problem, kernel, config, children, source_hash)
);

DROP INDEX trials_by_problem;
CREATE INDEX trials_by_problem ON trials (problem, run);
CREATE INDEX runs_by_start ON runs (started);
