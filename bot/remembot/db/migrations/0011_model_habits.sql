create table model_habits (
    -- Its server's host and port, and its name.
    model text primary key,
    -- It reasons inside its reply, with only a closing tag.
    thinks_first boolean not null
);
