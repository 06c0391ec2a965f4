-- The file whose text the words came from. One message can carry several, and an edit can remove one of them.
alter table echoes add document_id bigint;
