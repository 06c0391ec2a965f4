-- A person's messages that have no vector yet, which their next search embeds first.
create index on message_vectors (author_id, message_id) where embedder_id = 0 and author_id is not null;

-- The web pages that the scheduler looks at on every tick.
create index on documents (checked_at) where url is not null and message_id is null;
