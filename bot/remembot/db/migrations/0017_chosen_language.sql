alter table people rename language to platform_language;
alter table people
    add chosen_language text,
    add language text generated always as (coalesce(chosen_language, platform_language)) stored;
