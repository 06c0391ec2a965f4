-- The zone in which `due_at` was reckoned, so that a digest keeps its hour when its admin's zone changes.
alter table digests add zone text;
