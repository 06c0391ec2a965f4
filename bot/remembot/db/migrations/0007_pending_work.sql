-- outside a transaction, so that running processes can go on writing. Each step can be repeated.

-- A person's messages that have no vector yet, which their next search embeds first.
drop index concurrently if exists unembedded_by_author;
create index concurrently unembedded_by_author on message_vectors (author_id, message_id)
    where embedder_id = 0 and author_id is not null;

-- The web pages that the scheduler looks at on every tick.
drop index concurrently if exists pages_to_refresh;
create index concurrently pages_to_refresh on documents (checked_at) where url is not null and message_id is null;
