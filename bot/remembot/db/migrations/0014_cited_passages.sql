-- Those of the passages that the reply cited, which a follow-up starts from.
alter table reply_sources add column cited bigint[] not null default '{}';
