-- The console's one-time links, and the sessions that they open. Only a digest of each secret is kept.
create table console_links (digest text primary key, expires_at timestamptz not null);
create table console_sessions (digest text primary key, expires_at timestamptz not null);
