-- The journal's tables. docs/storage.md explains them. A change needs a new format version and a migration.
CREATE TABLE IF NOT EXISTS sweeps (
    id TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON: the command line
    store TEXT,               -- tracking.uri or MLFLOW_TRACKING_URI, without secrets; null for the default store
    started REAL NOT NULL,    -- the latest start
    finished REAL,            -- null while it runs, and after it was killed or interrupted
    renewing INTEGER NOT NULL DEFAULT 0,  -- a fresh=true run that has not reached its end
    spent_usd REAL NOT NULL DEFAULT 0,
    metrics TEXT,             -- JSON
    report TEXT               -- HTML
);
CREATE TABLE IF NOT EXISTS jobs (
    sweep_id TEXT NOT NULL,
    id TEXT NOT NULL,
    label TEXT NOT NULL,      -- what sets it apart in its sweep
    params TEXT NOT NULL,     -- JSON: the flat config
    tags TEXT NOT NULL,       -- JSON: versions and the git commit
    metrics TEXT,             -- JSON
    PRIMARY KEY (sweep_id, id)
);
CREATE TABLE IF NOT EXISTS members (  -- the trials that each job asks for
    sweep_id TEXT NOT NULL,
    trial_id TEXT NOT NULL,
    job_id TEXT NOT NULL,
    position INTEGER,         -- its place in the sweep; null once an edit has put another trial there
    task_id TEXT NOT NULL,
    task_hash TEXT NOT NULL,
    tags TEXT NOT NULL,       -- JSON
    record INTEGER,           -- the latest attempt; null if there is none
    due INTEGER NOT NULL,     -- whether the sweep has yet to run or grade it
    PRIMARY KEY (sweep_id, trial_id, job_id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS members_by_trial ON members (trial_id);
CREATE TABLE IF NOT EXISTS records (  -- one row for each attempt, never removed
    seq INTEGER PRIMARY KEY,
    trial_id TEXT NOT NULL,
    grading_id TEXT NOT NULL,
    pricing_id TEXT NOT NULL,
    retired INTEGER NOT NULL DEFAULT 0,  -- set by fresh=true: kept, but not reused
    finished REAL NOT NULL,
    status TEXT NOT NULL,
    passed INTEGER,
    score REAL,
    seconds REAL NOT NULL,
    model_calls INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    cost_usd REAL,
    judge_cost_usd REAL,
    user_cost_usd REAL,
    signals TEXT NOT NULL,    -- this and the next three: JSON
    not_applied TEXT NOT NULL,
    agents TEXT NOT NULL,
    evaluations TEXT NOT NULL,
    error TEXT,
    answer TEXT
);
CREATE INDEX IF NOT EXISTS records_by_trial ON records (trial_id);
CREATE TABLE IF NOT EXISTS bodies (seq INTEGER PRIMARY KEY, body BLOB NOT NULL);  -- the whole record: JSON, zlib
CREATE TABLE IF NOT EXISTS spend (trial_id TEXT PRIMARY KEY, usd REAL NOT NULL) WITHOUT ROWID;  -- all attempts
