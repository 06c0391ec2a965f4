-- A person's messages that have no vector yet, which their next search embeds first.
create index on message_vectors (author_id, message_id) where embedder_id = 0 and author_id is not null;
