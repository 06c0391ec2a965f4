-- Synthetic. Written by python -m tests.db.released --first
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS btree_gin WITH SCHEMA public;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.book_call(keys text[], counts integer[], spans double precision[], queues boolean[], OUT booked boolean, OUT wait double precision) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
    moment timestamptz;
begin
    insert into paces (key) select distinct unnest(keys) order by 1
    on conflict (key) do update set key = excluded.key;
    moment := clock_timestamp();
    select greatest(extract(epoch from max(free_at) - moment), 0), coalesce(bool_and(queued or free_at <= moment), true)
    into wait, booked
    from (
        select queued, calls[cardinality(calls) - allowed + 1] + make_interval(secs => span) as free_at
        from unnest(keys, counts, spans, queues) as limits (key, allowed, span, queued) join paces using (key)
    ) as each_limit;
    if booked then
        update paces set calls = calls[greatest(cardinality(calls) - 62, 1):] || (moment + make_interval(secs => wait))
        where key = any(keys);
    end if;
end $$;
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    queueing_lock text,
    priority integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.activity (
    hour timestamp with time zone NOT NULL,
    turns bigint DEFAULT 0 NOT NULL,
    turn_seconds double precision DEFAULT 0 NOT NULL,
    memory_hits bigint DEFAULT 0 NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    database_bytes bigint
);
CREATE SEQUENCE public.arrivals
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.budgets (
    key text NOT NULL,
    tokens bigint NOT NULL,
    CONSTRAINT budgets_tokens_check CHECK ((tokens >= 0))
);
CREATE TABLE public.chat_options (
    key text NOT NULL,
    mode text,
    listening boolean,
    persona text,
    CONSTRAINT chat_options_mode_check CHECK ((mode = ANY (ARRAY['mention'::text, 'everything'::text, 'off'::text])))
);
CREATE TABLE public.chats (
    id bigint NOT NULL,
    key text NOT NULL,
    private boolean NOT NULL,
    parent text,
    server text,
    open boolean DEFAULT false NOT NULL,
    erasures bigint DEFAULT 0 NOT NULL,
    fresh_after bigint DEFAULT 0 NOT NULL,
    fresh_since timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    lane text
)
WITH (fillfactor='80');
ALTER TABLE public.chats ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.chats_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea
);
CREATE TABLE public.checkpoint_migrations (
    v integer NOT NULL
);
CREATE TABLE public.checkpoint_writes (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    task_id text NOT NULL,
    idx integer NOT NULL,
    channel text NOT NULL,
    type text,
    blob bytea NOT NULL,
    task_path text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL
);
CREATE TABLE public.claim_codes (
    digest text NOT NULL
);
CREATE TABLE public.confirmations (
    person_id bigint NOT NULL,
    chat_id bigint NOT NULL,
    id bigint NOT NULL,
    command text NOT NULL,
    argument text NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.console_links (
    digest text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.console_sessions (
    digest text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.document_versions (
    id bigint NOT NULL,
    document_id bigint,
    message_id bigint,
    written_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.document_versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.document_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.documents (
    id bigint NOT NULL,
    chat_id bigint,
    person_id bigint,
    open boolean NOT NULL,
    message_id bigint,
    shelf bigint NOT NULL,
    name text NOT NULL,
    origin text NOT NULL,
    digest text NOT NULL,
    size bigint NOT NULL,
    url text,
    options jsonb NOT NULL,
    etag text NOT NULL,
    modified text NOT NULL,
    root text NOT NULL,
    title text NOT NULL,
    passages integer NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL,
    checked_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.documents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.documents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.embedders (
    id integer NOT NULL,
    name text NOT NULL
);
ALTER TABLE public.embedders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.embedders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.grants (
    key text NOT NULL,
    owner boolean DEFAULT false NOT NULL,
    granted_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.last_heard (
    chat_id bigint NOT NULL,
    platform_id text NOT NULL,
    sent_at timestamp with time zone NOT NULL
);
CREATE TABLE public.link_offers (
    person_id bigint NOT NULL,
    offered_in bigint NOT NULL,
    digest text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    claimant_id bigint,
    claimed_in bigint,
    agreed bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
CREATE TABLE public.memories (
    id bigint NOT NULL,
    namespace text NOT NULL,
    key text NOT NULL,
    person_id bigint NOT NULL,
    chat_id bigint NOT NULL,
    learned_open boolean NOT NULL,
    learned_at timestamp with time zone NOT NULL,
    said_at timestamp with time zone DEFAULT now() NOT NULL,
    reach text DEFAULT 'here'::text NOT NULL,
    segment_id bigint,
    command_id text,
    importance smallint NOT NULL,
    standing boolean NOT NULL,
    requested boolean NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL,
    uses integer DEFAULT 0 NOT NULL,
    superseded_by bigint,
    reconcile_at timestamp with time zone,
    counted boolean DEFAULT false NOT NULL,
    terms integer[] NOT NULL,
    embedder_id integer DEFAULT 0 NOT NULL,
    vector public.halfvec,
    CONSTRAINT memories_importance_check CHECK (((importance >= 1) AND (importance <= 5))),
    CONSTRAINT memories_reach_check CHECK ((reach = ANY (ARRAY['here'::text, 'private'::text, 'everywhere'::text])))
);
ALTER TABLE public.memories ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.memories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.memory_sources (
    memory_id bigint NOT NULL,
    message_id bigint NOT NULL
);
CREATE UNLOGGED TABLE public.message_rates (
    key text NOT NULL,
    minute timestamp with time zone NOT NULL,
    messages integer NOT NULL
);
CREATE TABLE public.message_terms (
    message_id bigint NOT NULL,
    chat_id bigint NOT NULL,
    author_id bigint,
    terms integer[] NOT NULL
);
CREATE TABLE public.message_vectors (
    message_id bigint NOT NULL,
    chat_id bigint NOT NULL,
    author_id bigint,
    embedder_id integer DEFAULT 0 NOT NULL,
    vector public.halfvec,
    sketch bit varying GENERATED ALWAYS AS (public.binary_quantize(vector)) STORED
);
CREATE TABLE public.messages (
    id bigint DEFAULT nextval('public.arrivals'::regclass) NOT NULL,
    chat_id bigint NOT NULL,
    author_id bigint,
    author_name text NOT NULL,
    text text NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answers bigint,
    turn bigint GENERATED ALWAYS AS (COALESCE(answers, id)) STORED NOT NULL,
    reply_to bigint,
    forwarded boolean DEFAULT false NOT NULL,
    open boolean DEFAULT false NOT NULL,
    transient boolean DEFAULT false NOT NULL,
    segment_id bigint,
    waiting_since timestamp with time zone,
    CONSTRAINT messages_check CHECK (((author_id IS NULL) = (answers IS NOT NULL)))
);
CREATE UNLOGGED TABLE public.paces (
    key text NOT NULL,
    calls timestamp with time zone[] DEFAULT '{}'::timestamp with time zone[] NOT NULL
);
CREATE TABLE public.passage_vectors_1_384 (
    passage_id bigint NOT NULL,
    shelf bigint NOT NULL,
    version_id bigint NOT NULL,
    content text NOT NULL,
    embedding public.halfvec(384) NOT NULL
);
CREATE TABLE public.passages (
    id bigint NOT NULL,
    version_id bigint NOT NULL,
    shelf bigint NOT NULL,
    embedder_id integer NOT NULL,
    english boolean NOT NULL,
    page integer,
    "row" integer,
    section text NOT NULL,
    text text NOT NULL,
    terms integer[] NOT NULL
);
ALTER TABLE ONLY public.passages ALTER COLUMN terms SET STORAGE EXTERNAL;
ALTER TABLE public.passages ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.people (
    id bigint NOT NULL,
    key text NOT NULL,
    language text,
    anonymous boolean DEFAULT false NOT NULL,
    link bigint,
    memory_on boolean DEFAULT true NOT NULL,
    informed boolean DEFAULT false NOT NULL,
    erasures bigint DEFAULT 0 NOT NULL,
    forgotten_before timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
)
WITH (fillfactor='80');
ALTER TABLE public.people ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.people_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pieces (
    lane text NOT NULL,
    chat text NOT NULL,
    id bigint NOT NULL,
    payload text NOT NULL,
    arrived_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.platform_ids (
    chat_id bigint NOT NULL,
    platform_id text NOT NULL,
    message_id bigint
);
CREATE UNLOGGED TABLE public.processes (
    id uuid NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    roles text[] NOT NULL,
    address text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    parts jsonb NOT NULL
);
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.reply_sources (
    reply_id bigint NOT NULL,
    chat_id bigint NOT NULL,
    accounts bigint[] NOT NULL,
    recent bigint[] NOT NULL,
    segments bigint[] NOT NULL,
    messages bigint[] NOT NULL,
    memories bigint[] NOT NULL,
    passages bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    documents bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    quoted bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
CREATE TABLE public.requests (
    id bigint DEFAULT nextval('public.arrivals'::regclass) NOT NULL,
    chat_id bigint NOT NULL,
    person_id bigint NOT NULL,
    platform_id text NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    message_id bigint,
    command text,
    argument text DEFAULT ''::text NOT NULL,
    ephemeral boolean NOT NULL,
    route jsonb NOT NULL,
    reply jsonb,
    posted text[] DEFAULT '{}'::text[] NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    attachments jsonb DEFAULT '[]'::jsonb NOT NULL,
    admin boolean DEFAULT false NOT NULL,
    stopped boolean DEFAULT false NOT NULL,
    open boolean DEFAULT false NOT NULL,
    CONSTRAINT requests_check CHECK (((message_id IS NULL) <> (command IS NULL)))
);
CREATE TABLE public.schema_migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.segments (
    id bigint NOT NULL,
    chat_id bigint NOT NULL,
    first_id bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL,
    summary text,
    summarised bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    extracted bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    due_at timestamp with time zone DEFAULT now(),
    failures integer DEFAULT 0 NOT NULL
);
ALTER TABLE public.segments ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.segments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.shelves
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.store (
    prefix text NOT NULL,
    key text NOT NULL,
    value jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP,
    expires_at timestamp with time zone,
    ttl_minutes integer
);
CREATE TABLE public.store_migrations (
    v integer NOT NULL
);
CREATE TABLE public.strangers (
    key text NOT NULL,
    told_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.token_use (
    day date NOT NULL,
    person_id bigint NOT NULL,
    tokens bigint NOT NULL
);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
INSERT INTO public.activity VALUES ('2026-12-25 15:00:00+00', 3, 1.771254504999888, 0, 1500, 11523775);
INSERT INTO public.chats OVERRIDING SYSTEM VALUE VALUES (6, 'telegram:-1000000000001', false, NULL, NULL, false, 0, 0, '-infinity', 'telegram');
INSERT INTO public.chats OVERRIDING SYSTEM VALUE VALUES (8, 'discord:1586037157812764709', true, NULL, NULL, false, 0, 0, '-infinity', 'discord');
INSERT INTO public.chats OVERRIDING SYSTEM VALUE VALUES (1, 'telegram:1', true, NULL, NULL, false, 1, 0, '-infinity', 'telegram');
INSERT INTO public.chats OVERRIDING SYSTEM VALUE VALUES (13, 'telegram:3', true, NULL, NULL, false, 0, 0, '-infinity', 'telegram');
INSERT INTO public.checkpoint_blobs VALUES ('telegram:-1000000000001', '', 'window', '00000000000000000000000000000006.0.46644710806426726', 'msgpack', '\x9286a2696408a47475726e08a773656e745f6174b9323032362d31322d32355431353a30353a32342b30303a3030a46e616d65a342656ea474657874b5e68891e788b1e6848fe5a4a7e588a9e68aabe890a8a9666f72776172646564c286a2696409a47475726e08a773656e745f6174b9323032362d31322d32355431353a30353a32342b30303a3030a46e616d65c0a474657874a546696e652ea9666f72776172646564c2');
INSERT INTO public.checkpoint_blobs VALUES ('telegram:3', '', 'window', '00000000000000000000000000000003.0.37566365145564506', 'msgpack', '\x90');
INSERT INTO public.checkpoint_migrations VALUES (0);
INSERT INTO public.checkpoint_migrations VALUES (1);
INSERT INTO public.checkpoint_migrations VALUES (2);
INSERT INTO public.checkpoint_migrations VALUES (3);
INSERT INTO public.checkpoint_migrations VALUES (4);
INSERT INTO public.checkpoint_migrations VALUES (5);
INSERT INTO public.checkpoint_migrations VALUES (6);
INSERT INTO public.checkpoint_migrations VALUES (7);
INSERT INTO public.checkpoint_migrations VALUES (8);
INSERT INTO public.checkpoint_migrations VALUES (9);
INSERT INTO public.checkpoints VALUES ('telegram:-1000000000001', '', '1f200749-c80d-6d19-8004-7f087bf2f2d7', NULL, NULL, '{"v": 4, "id": "1f200749-c80d-6d19-8004-7f087bf2f2d7", "ts": "2026-12-25T15:05:24.380589+00:00", "versions_seen": {"answer": {"branch:to:answer": "00000000000000000000000000000004.0.31139634874695343"}, "retrieve": {"branch:to:retrieve": "00000000000000000000000000000003.0.6869762812369977"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.4897396745920308"}, "load_memory": {"branch:to:load_memory": "00000000000000000000000000000002.0.029582218306342778"}, "save_memory": {"branch:to:save_memory": "00000000000000000000000000000005.0.2987165852535836"}}, "channel_values": {"summary": "", "overflowed": false}, "channel_versions": {"reply": "00000000000000000000000000000006.0.46644710806426726", "answer": "00000000000000000000000000000005.0.2987165852535836", "window": "00000000000000000000000000000006.0.46644710806426726", "summary": "00000000000000000000000000000003.0.6869762812369977", "evidence": "00000000000000000000000000000004.0.31139634874695343", "__start__": "00000000000000000000000000000002.0.029582218306342778", "overflowed": "00000000000000000000000000000003.0.6869762812369977", "branch:to:answer": "00000000000000000000000000000005.0.2987165852535836", "branch:to:retrieve": "00000000000000000000000000000004.0.31139634874695343", "branch:to:load_memory": "00000000000000000000000000000003.0.6869762812369977", "branch:to:save_memory": "00000000000000000000000000000006.0.46644710806426726"}, "updated_channels": ["reply", "window"]}', '{"step": 4, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram:3', '', '1f200749-de91-6bb3-8002-b7d68ff29373', NULL, NULL, '{"v": 4, "id": "1f200749-de91-6bb3-8002-b7d68ff29373", "ts": "2026-12-25T15:05:31.769723+00:00", "versions_seen": {"retrieve": {"branch:to:retrieve": "00000000000000000000000000000003.0.37566365145564506"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.1374564275647412"}, "load_memory": {"branch:to:load_memory": "00000000000000000000000000000002.0.3234875243841616"}}, "channel_values": {"summary": "", "overflowed": false, "branch:to:answer": null}, "channel_versions": {"window": "00000000000000000000000000000003.0.37566365145564506", "summary": "00000000000000000000000000000003.0.37566365145564506", "evidence": "00000000000000000000000000000004.0.41674423865114396", "__start__": "00000000000000000000000000000002.0.3234875243841616", "overflowed": "00000000000000000000000000000003.0.37566365145564506", "branch:to:answer": "00000000000000000000000000000004.0.41674423865114396", "branch:to:retrieve": "00000000000000000000000000000004.0.41674423865114396", "branch:to:load_memory": "00000000000000000000000000000003.0.37566365145564506"}, "updated_channels": ["branch:to:answer", "evidence"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.document_versions OVERRIDING SYSTEM VALUE VALUES (1, 1, NULL, '2026-12-25 15:05:24.787611+00');
INSERT INTO public.documents OVERRIDING SYSTEM VALUE VALUES (1, 1, 1, false, NULL, 1, 'handbook.md', 'handbook.md', '9b1b1284539a4b1e96ec657b2281b6bdf7f6417d3ab1493fcd252c4822d75109', 100, NULL, '{"jq": null, "columns": null, "encoding": null, "delimiter": null, "chunk_size": 1000, "chunk_overlap": 200}', '', '', '', 'Handbook', 1, '2026-12-25 15:05:25.544371+00', '2026-12-25 15:05:25.544371+00');
INSERT INTO public.embedders OVERRIDING SYSTEM VALUE VALUES (1, 'Xenova/all-MiniLM-L6-v2');
INSERT INTO public.last_heard VALUES (8, '1586037158425133100', '2026-12-25 15:05:25.714+00');
INSERT INTO public.memories VALUES (3, 'user.telegram.2.summaries', '3', 6, 6, false, '2026-12-25 15:05:24+00', '2026-12-25 15:05:24+00', 'here', 1, NULL, 2, false, false, '2026-12-25 15:05:25.97856+00', 0, NULL, NULL, true, '{-1544718186,-1637986349,1380351905,1912404426}', 1, '[-0.04788208,0.039398193,0.06719971,0.062347412,0.03048706,-0.06842041,0.15222168,-0.036499023,0.012741089,-0.041229248,0.080566406,-0.06365967,0.10821533,0.03616333,0.022323608,0.031463623,-0.002008438,0.011764526,-0.04788208,-0.010482788,-0.12878418,0.090270996,0.026977539,0.07299805,0.030700684,-0.05102539,-0.015731812,-0.0015621185,0.06750488,0.032928467,-0.080566406,0.059570312,0.023086548,0.008140564,0.007129669,0.07232666,0.019821167,-0.037994385,0.0056877136,0.02796936,-0.045928955,0.0026893616,0.093322754,-0.061553955,0.013771057,0.0055351257,-0.01058197,-0.014373779,-0.045440674,-0.014930725,-0.08251953,0.012710571,-0.00995636,0.084472656,0.0982666,0.07055664,0.02961731,-0.012260437,-0.011505127,0.024658203,0.0050735474,0.02027893,-0.008117676,-0.028503418,-0.0446167,0.043548584,-0.017044067,0.062805176,0.029174805,0.010719299,-0.006942749,0.024047852,0.045440674,-0.008338928,-0.053131104,-0.029266357,0.103149414,-0.026611328,-0.009231567,-0.0051231384,0.020431519,-0.0024280548,0.018600464,-0.010322571,-0.08013916,0.0014619827,-0.11657715,-0.08013916,0.00084877014,0.021636963,0.02218628,0.024307251,0.012184143,0.0418396,-0.062683105,-0.036254883,0.014785767,-0.03286743,-0.122680664,0.08001709,-0.042510986,0.12420654,0.036499023,-0.054656982,-0.035980225,-0.0047912598,-0.022323608,0.04144287,-0.0072021484,0.002828598,-0.012962341,-0.05493164,0.005657196,0.006690979,-0.017028809,0.0056266785,0.050689697,-0.0066947937,-0.09472656,-0.017303467,0.08392334,0.06866455,-0.007217407,-0.038482666,0.0055007935,-0.058380127,0.066589355,-0,0.05239868,0.010414124,0.013572693,-0.0018749237,-0.03353882,0.030441284,0.01940918,0.04046631,-0.061920166,-0.018829346,0.06958008,-0.039520264,-0.101989746,-0.057800293,0.006801605,-0.041900635,-0.11431885,0.053619385,0.017715454,0.029220581,0.027114868,0.06210327,-0.0015115738,-7.170439e-05,0.016403198,-0.0025558472,0.10046387,-0.030349731,-0.028182983,0.06097412,-0.050567627,0.04232788,-0.022766113,-0.00390625,-0.02204895,0.010414124,-0.024536133,-0.018463135,0.016479492,0.018234253,0.07098389,-0.011955261,-0.10058594,-0.057922363,0.0015888214,0.048797607,-0.05255127,-0.06585693,-0.037841797,-0.09814453,-0.027893066,-0.014343262,-0.103271484,0.06384277,0.035980225,-0.094055176,0.015594482,-0.027145386,-0.02418518,0.011482239,0.03692627,-0.020584106,0.01701355,-0.01121521,-0.09387207,-0.027191162,-0.033691406,0.04421997,0.0044059753,-0.08288574,-0.058563232,0.026779175,0.06665039,0.034698486,-0.04333496,-0.024917603,0.045043945,-0.0023479462,-0.077697754,0.04711914,-0.022384644,-0.083740234,-0.023345947,0.0013027191,0.03060913,0.08782959,0.10638428,0.003873825,0.012870789,-0.08721924,-0.1842041,-0.08325195,0.10040283,-0.011512756,-0.11273193,0,-0.062194824,0.0262146,0.07470703,-0.040161133,0.04800415,-0.08111572,0.055755615,0.0703125,-0.040771484,0.044525146,-0.06976318,-0.05783081,0.0030097961,0.036071777,0.15124512,0.047821045,0.11291504,0.03881836,-0.0074691772,0.028335571,0.021118164,-0.093933105,-0.12609863,-0.023208618,-0.04458618,0.04498291,0.10021973,0.0045051575,-0.055267334,0.00730896,-0.008422852,0.015365601,-0.06567383,0.0982666,-0.059326172,0.015823364,0.0064315796,-0.0024433136,-0.040924072,-0.016082764,0.04244995,-0.092163086,-0.038879395,0.115478516,-0.02432251,-0.011352539,-0.017852783,0.017807007,-0.0129470825,0.0071983337,-0.042907715,-0.036468506,0.091308594,-0.03756714,-0.0069503784,-0.033355713,0.020751953,-0.032073975,0.037475586,-0.05001831,-0.041229248,0.02128601,-0.026748657,0.022644043,0.005393982,0.022506714,-0.022705078,-0.022109985,0.051696777,-0.029449463,0.09851074,0.09503174,-0.0054779053,0.046295166,-0.0670166,0.061523438,-0.0715332,-0.014030457,-0.00932312,-0.0065574646,-0.022018433,-0.03668213,0.012992859,0.0231781,0.028778076,-0.052947998,0.031097412,0.051452637,-0.043701172,-0.014572144,-0.033172607,-0.00078487396,0.024139404,-0.101135254,-0.011985779,-0,-0.039367676,0.005302429,0.08679199,-0.03479004,0.0023860931,0.004711151,0.033081055,0.05307007,0.113220215,0.00025081635,-0.028335571,0.03668213,-0.027374268,0.094055176,-0.019866943,0.0022220612,0.05731201,0.043762207,-0.0018539429,0.006954193,0.03967285,-0.03012085,0.048858643,-0.02557373,-0.07006836,0.04119873,-0.06591797,0.018417358,-0.09527588,-0.007522583,-0.032409668,0.037628174,-0.039367676,-0.010231018,0.004524231,0.0036144257,-0.029373169,-0.105041504,0.0009303093,0.0037994385,0.022079468,-0.07305908,0.06744385,0.088134766,0.050354004,-0.030792236,0.011390686,-0.01977539,0.008682251,-0.025878906,-0.012374878,0.038116455,0.05126953,4.4703484e-06,0.013465881,0.06707764,0.013755798,0.05822754,-0.013336182,-0.025146484,0.017990112,-0.037322998,-0.011650085,0.0340271]');
INSERT INTO public.memories VALUES (4, 'user.telegram.2.facts', '4', 6, 6, false, '2026-12-25 15:05:24+00', '2026-12-25 15:05:24+00', 'here', NULL, NULL, 3, false, false, '2026-12-25 15:05:25.97856+00', 0, NULL, NULL, true, '{-1775995950,-1856227367,762557678,-785831876,-340188931,-1637986349,-1664053650,-255412482,1387365631,-1942437290,1380351905,1912404426}', 1, '[0.021469116,0.08905029,0.02178955,0.010498047,0.08996582,0.058044434,0.068481445,0.053619385,0.053009033,-0.041778564,0.07147217,-0.109680176,0.009117126,-0.047821045,0.014846802,0.0009188652,0.049591064,-0.0036067963,-0.08282471,0.0657959,0.04989624,0.024719238,-0.0032405853,0.04171753,-0.054382324,0.060302734,-0.06347656,-0.02255249,0.03314209,-0.02381897,-0.040222168,0.026046753,0.021148682,0.017288208,0.0040016174,-0.031433105,-0.05496216,-0.09661865,0.061950684,0.03414917,-0.043945312,-0.013389587,0.07800293,-0.10723877,-0.017410278,-0.019546509,-0.038482666,0.046875,0.097717285,0.037719727,-0.07928467,0.00021886826,-0.023117065,0.05154419,0.04031372,0.055511475,0.027191162,-0.06500244,-0.007858276,0.015312195,-0.05053711,0.001083374,0.043151855,-0.005191803,-0.015617371,-0.04660034,-0.020553589,-0.060577393,-0.037353516,0.06137085,0.007019043,-0.023376465,-0.029922485,0.002620697,-0.028503418,-0.0073776245,0.003112793,0.04888916,0.03765869,0.042266846,-0.028457642,-0.06732178,-0.026779175,0.0056648254,0.009857178,0.06329346,-0.023513794,0.05630493,0.0073280334,0.012016296,-0.076538086,0.031280518,-0.051361084,0.014183044,-0.16564941,0.024520874,-0.033721924,-0.03945923,-0.02986145,0.048675537,0.016021729,0.06311035,0.015075684,-0.055267334,-0.016921997,-0.0071372986,0.009590149,0.03253174,0.041015625,-0.052215576,0.0003938675,-0.10107422,-0.06463623,-0.052764893,-0.025604248,0.021057129,0.015174866,-0.011001587,-0.12347412,-0.040161133,0.044708252,-7.1406364e-05,-0.058044434,-0.062805176,-0.07879639,-0.13562012,0.04421997,0,-0.015472412,0.023376465,0.0670166,-0.037384033,-0.03930664,-0.020492554,0.030899048,0.0413208,-0.036315918,-0.0032024384,0.021560669,0.009254456,-0.05770874,-0.046447754,-0.070495605,0.0357666,0.0074386597,-0.10192871,0.061798096,0.020751953,0.08251953,-0.0690918,-0.005344391,0.10089111,0.04031372,-0.07727051,0.062683105,-0.038909912,-0.05090332,0.04534912,0.0025520325,0.012329102,-0.03390503,-0.05731201,0.028259277,-0.0026760101,0.041900635,0.10101318,-0.0044174194,0.016799927,0.08892822,-0.054870605,-0.10211182,-0.04071045,0.04034424,0.110839844,0.0256958,-0.012809753,-0.016494751,-0.03543091,0.019760132,-0.034210205,-0.034942627,0.01259613,0.045288086,-0.028640747,-0.02961731,0.0309906,-0.08099365,-0.05718994,0.02168274,-0.15209961,-0.0836792,0.091430664,-0.10040283,-0.041168213,0.047210693,-0.04473877,0.033203125,-0.06585693,-0.01448822,0.008552551,0.051940918,0.028930664,-0.04788208,0.009094238,-0.046844482,0.033355713,0.11126709,-0.028320312,-0.01537323,-0.01939392,-0.018814087,0.024475098,0.030303955,0.038208008,0.032196045,0.0015907288,-0.039398193,0.047546387,-0.17102051,0.0053596497,0.14562988,-0.02961731,-0.08557129,-0,0.00440979,0.057006836,0.0031642914,-0.020751953,0.021514893,0.011764526,0.048706055,0.13134766,-0.036346436,0.021362305,-0.013969421,-0.06652832,0.012512207,0.026153564,0.034362793,0.049346924,0.01966858,-0.01878357,-0.06317139,0.07910156,-0.018539429,-0.06060791,0.05090332,0.017181396,-0.026641846,0.028778076,0.07208252,0.0030937195,-0.028320312,-0.010215759,-0.035736084,0.0064926147,-0.04824829,0.060668945,-0.01977539,0.010131836,0.007484436,-0.09869385,-0.088012695,0.077819824,-0.010398865,-0.0065727234,-0.029144287,0.039154053,-0.007385254,-0.010253906,-0.10662842,-0.13012695,-0.078430176,0.061523438,-0.00048279762,-0.024673462,-0.021850586,0.016418457,-0.0070762634,0.044952393,0.02243042,-0.007904053,-0.03652954,-0.0013828278,-0.048706055,0.039154053,-0.070129395,0.08099365,0.05783081,-0.011779785,0.048614502,-0.043304443,-0.018478394,0.09210205,0.13049316,0.027862549,-0.013710022,0.017456055,-0.07299805,-0.0076141357,-0.030075073,0.011108398,-0.018753052,0.06994629,-0.003944397,-0.013809204,-0.021942139,-0.061645508,-0.016647339,-0.029937744,0.0014228821,-0.017654419,-0.09490967,0.0057144165,-0.015266418,0.019760132,0.032318115,-0.037841797,-0.0075950623,-0,-0.0016517639,-0.06536865,0.03665161,-0.056030273,0.064941406,-0.025863647,-0.10845947,0.0713501,0.04373169,-0.013763428,0.07501221,0.013671875,-0.04248047,0.07849121,-0.026473999,0.04168701,0.0059394836,0.02659607,0.07470703,-0.029037476,0.015335083,0.013946533,-0.014602661,0.0051956177,0.023071289,0.012107849,-0.092041016,-0.0070648193,-0.02758789,0.062438965,0.008430481,0.022079468,0.04714966,-0.052520752,-0.040222168,-0.07324219,-0.008972168,-0.048706055,0.037902832,0.021438599,0.059661865,0.07208252,0.0013227463,0.032958984,0.068237305,-0.075805664,0.07421875,0.0287323,-0.0009937286,0.0047721863,-0.0231781,-0.0010662079,0.014099121,-0.06286621,-0.06298828,0.059143066,0.061279297,0.07006836,0.06402588,0.00039219856,0.06060791,0.079956055,0.0049362183,-0.052764893]');
INSERT INTO public.memories VALUES (5, 'user.telegram.1.summaries', '5', 1, 1, false, '2026-12-25 15:05:22+00', '2026-12-25 15:05:22+00', 'here', 2, NULL, 2, false, false, '2026-12-25 15:05:26.043399+00', 0, NULL, NULL, true, '{-1544718186,-229660991}', 1, '[-0.11956787,0.07110596,-0.014579773,0.04147339,-0.04324341,-0.005302429,0.10437012,0.0026855469,0.006591797,-0.031280518,-0.024291992,-0.0152282715,-0.012001038,-0.0008778572,0.027145386,0.09515381,0.027954102,0.082458496,-0.14160156,-0.028656006,-0.09539795,0.0034561157,0.121154785,0.005672455,0.05355835,-0.035369873,0.02128601,0.09265137,0.043945312,-0.026306152,0.0049324036,-0.020706177,-0.004714966,0.052978516,-0.046905518,0.011062622,0.002576828,0.04736328,-0.03878784,-0.0033245087,0.02178955,-0.006214142,-0.0010538101,0.006500244,-0.033721924,-0.05355835,-0.111450195,-0.044433594,0.03237915,0.0012235641,-0.043151855,-0.06427002,0.007160187,-0.011192322,0.124816895,0.0025863647,-0.037750244,0.002620697,0.044921875,0.0066490173,0.11230469,-0.020065308,-0.062927246,0.056884766,-0.02923584,0.021820068,-0.085510254,0.010261536,-0.060577393,-0.047027588,-0.003332138,-0.018539429,0.041168213,0.068481445,0.04711914,0.0118637085,0.061798096,0.03366089,0.008026123,-0.016693115,0.04751587,-0.060333252,-0.031341553,-0.040649414,-0.1149292,-0.020355225,-0.07299805,-0.015808105,-0.05130005,0.045898438,0.03262329,-0.059814453,0.025909424,-0.046966553,0.03552246,0.0045051575,-0.047607422,0.048797607,-0.10797119,0.12182617,-0.034820557,0.09503174,0.046539307,-0.061187744,-0.031982422,0.032073975,0.020828247,0.023895264,-0.122680664,-0.012664795,-0.010124207,-0.016098022,-0.02067566,0.09094238,0.044189453,-0.015022278,0.02420044,0.015853882,-0.0234375,-0.05947876,-0.000869751,-0.008865356,-0.04626465,0.1361084,-0.03250122,-0.02166748,0.039276123,-0,0.09161377,-0.07067871,0.046295166,-0.027420044,0.06286621,-0.015731812,0.038513184,-0.01828003,-0.05441284,-0.060150146,0.0034809113,-0.03656006,0.0036849976,-0.08868408,-0.04510498,-0.03274536,-0.063964844,0.039794922,-0.017440796,0.01739502,0.10015869,-0.010269165,0.010910034,0.051086426,-0.044647217,-0.0047569275,0.041503906,-0.028884888,0.04550171,0.03869629,-0.044433594,0.0045547485,-0.043945312,0.0340271,-0.035308838,0.009056091,-0.05432129,-0.037078857,-0.026351929,-0.03086853,0.0070266724,0.024490356,-0.07055664,0.056243896,-0.038635254,0.028060913,0.05633545,0.0546875,0.031402588,-0.022628784,-0.09448242,-0.048950195,-0.05407715,0.026870728,0.0039405823,-0.016586304,0.056793213,-0.0057678223,0.048919678,-0.022369385,-0.027954102,0.08026123,-0.027145386,-0.028320312,-0.062194824,-0.010917664,-0.03186035,-0.005004883,-0.09399414,-0.003932953,0.074523926,0.014007568,-0.010643005,0.043426514,-0.023025513,-0.0021400452,0.03201294,0.027389526,-0.12646484,0.023361206,0.02255249,-0.00818634,-0.070617676,-0.0032157898,-0.07928467,-0.024093628,-0.014884949,0.0008034706,-0.03704834,0.05130005,-0.049987793,0.023208618,-0.010063171,-0.040039062,-0.01651001,-0,0.056915283,0.07891846,0.06604004,0.04135132,0.08746338,-0.05709839,-0.0096588135,0.17736816,0.051361084,-0.007472992,0.0579834,-0.023590088,0.060333252,-0.038116455,0.13781738,-0.049072266,0.036346436,0.0703125,0.02772522,-0.024734497,-0.056610107,-0.004676819,-0.111572266,-0.03161621,0.059783936,0.02973938,0.026916504,0.021957397,-0.16674805,0.05328369,0.046539307,0.0074768066,-0.081848145,0.05895996,-0.028305054,0.028533936,0.0335083,-0.022598267,-0.066101074,-0.01889038,0.07348633,0.014663696,-0.072509766,0.043151855,-0.012077332,0.041870117,-0.049957275,0.060424805,0.006126404,-0.08947754,-0.0035324097,0.11859131,0.05038452,0.042144775,0.015945435,0.025863647,0.022262573,0.014152527,0.016571045,-0.067993164,-0.05105591,-0.13220215,0.051727295,0.0015287399,0.02670288,-0.0071411133,0.028961182,0.020202637,-0.012886047,-0.004425049,-0.022003174,-0.040252686,-0.060272217,0.0023403168,-0.015701294,0.09057617,-0.025238037,-0.022247314,-0.057281494,0.056640625,-0.016738892,-0.02255249,-0.04385376,0.020492554,0.07940674,0.08605957,0.05126953,0.030181885,-0.05783081,-0.017578125,0.009979248,-0.051452637,0.018615723,0.10119629,0.006385803,-0,-0.07849121,-0.015022278,-0.001786232,0.0005326271,0.029174805,0.042053223,0.027923584,0.0003671646,-0.07305908,0.03149414,-0.037384033,0.06866455,0.007843018,0.034362793,0.07598877,-0.09631348,0.007843018,0.005065918,0.013465881,0.04736328,0.036376953,-0.072631836,0.08709717,0.053527832,0.04031372,0.06628418,0.021865845,-0.0211792,0.020584106,0.026062012,0.0021133423,0.09448242,-0.056854248,-0.016601562,0.041992188,-0.024261475,-0.08947754,-0.049591064,-0.03466797,-0.013832092,-0.026931763,0.013366699,0.06414795,0.053466797,-0.013442993,0.019042969,0.09667969,-0.04537964,-0.05859375,-0.068847656,-0.03164673,0.012435913,-0.026031494,0.010421753,0.00053167343,-0.02671814,-0.0423584,-0.057739258,0.010749817,-0.034423828,-0.0016441345,-0.05718994,0.006706238,0.014930725]');
INSERT INTO public.memories VALUES (1, 'user.telegram.1.facts', '1', 1, 1, false, '2026-12-25 15:05:22+00', '2026-12-25 15:05:22+00', 'here', NULL, '1', 4, false, true, '2026-12-25 15:05:22.214178+00', 0, NULL, NULL, true, '{-1318030311,-263749101,-375286298}', 1, '[0.054748535,0.01537323,-0.056274414,0.059417725,-0.064941406,-0.042510986,0.06286621,-0.009178162,-0.0011911392,-0.044677734,0.001329422,0.0036411285,-0.022827148,0.0013942719,-0.024551392,-0.040496826,-0.049591064,-0.0005431175,0.005050659,0.0072402954,-0.028121948,0.054534912,0.060302734,0.028305054,-0.02281189,0.05545044,-0.048217773,0.039398193,-0.0131073,0.036712646,-0.022918701,0.06677246,0.07147217,0.009765625,-0.016723633,-0.07006836,-0.0619812,0.028045654,-0.014587402,-0.0048980713,0.031097412,-0.054992676,0.044677734,-0.049987793,-0.054718018,-0.026931763,-0.0024223328,-0.013679504,0.03692627,-0.026016235,-0.1340332,-0.083862305,0.0020866394,0.008056641,-0.037078857,-0.031677246,0.017456055,-0.051971436,0.018005371,0.053619385,-0.042419434,0.08215332,-0.051086426,0.017852783,-0.022750854,-0.057891846,0.00084781647,0.028808594,0.08428955,0.010910034,0.030029297,0.02545166,0.021743774,0.06536865,-0.030975342,-0.035369873,0.049621582,-0.014572144,0.04638672,0.042266846,-0.10235596,0.036102295,0.012199402,-0.0024471283,0.03024292,0.10900879,-0.019424438,0.03149414,-0.03540039,-0.035980225,0.016036987,0.03050232,-0.015853882,0.0011930466,-0.09539795,-0.047546387,0.05456543,0.0021820068,-0.1083374,0.061920166,0.08343506,-0.024932861,-0.0065460205,-0.046447754,0.014450073,0.054016113,0.049194336,0.040527344,0.02557373,-0.06402588,0.00078201294,-0.06427002,-0.00623703,-0.010002136,-0.0025157928,-0.020477295,-0.031173706,-0.04940796,0.07244873,-0.05581665,-0.04248047,0.022994995,0.0032024384,-0.04248047,0.013061523,-0.013786316,-0.07104492,-0,-0.027618408,-0.016021729,0.011924744,0.05529785,0.053985596,0.0033073425,-0.07147217,0.004676819,-0.10650635,-0.02168274,-0.023071289,-0.021057129,-0.0960083,-0.117492676,-0.033172607,-0.045410156,-0.027938843,-0.067993164,0.068237305,0.035858154,0.018569946,0.084228516,0.050720215,0.017059326,-0.03451538,-0.052368164,-0.003917694,-0.03277588,-0.01537323,0.06640625,0.09527588,-0.020462036,0.009719849,-0.010032654,-0.08496094,-0.06561279,-0.01550293,-0.09234619,-0.12756348,0.10223389,0.053466797,-0.026351929,0.01158905,0.077819824,0.012077332,0.039642334,0.017196655,0.07757568,0.01537323,0.011131287,0.038757324,-0.020523071,0.016998291,-0.009689331,-0.16015625,0.051971436,0.07739258,-0.028686523,0.025299072,0.08868408,-0.023483276,-0.012718201,0.02720642,0.07104492,0.09777832,-0.109313965,0.06311035,0.025299072,0.0541687,0.016799927,0.030075073,-0.02571106,0.047546387,0.032409668,0.10662842,-0.07336426,-0.054382324,0.05618286,-0.074157715,0.021697998,0.066101074,-0.0026168823,0.024002075,0.053710938,-0.07110596,0.074523926,0.044769287,0.0064926147,-0.1361084,0.03515625,-0.023635864,-0.004989624,0.06323242,-0.10223389,0.042388916,0,-0.019607544,-0.03414917,0.052001953,0.009269714,-0.03878784,0.03717041,0.06048584,0.03277588,-0.04763794,0.024780273,0.07373047,0.017166138,0.107421875,-0.056488037,0.08996582,0.036834717,0.015403748,-0.064208984,0.058441162,-0.020019531,-0.09222412,0.014533997,-0.088256836,0.101623535,-0.0025291443,-0.024353027,0.062438965,0.039916992,0.0256958,-0.06500244,0.025314331,-0.025131226,-0.06616211,-0.046020508,-0.041412354,-0.079833984,-0.10876465,-0.061279297,-0.023422241,-0.00061655045,-0.017150879,0.005470276,-0.014335632,0.0848999,-0.018371582,-0.049224854,-0.04309082,0.00041007996,0.005504608,0.04675293,-0.03741455,-0.0040359497,-0.023330688,-0.02848816,0.09838867,-0.0045814514,0.008590698,-0.005264282,-0.047698975,0.023101807,0.0063209534,0.028762817,0.0024089813,0.071899414,0.07128906,-0.013305664,-0.07824707,-0.08117676,0.059295654,-0.02758789,0.11590576,0.06604004,-0.031280518,-0.039367676,-0.04333496,0.05984497,0.09185791,0.061828613,-0.037261963,0.0013256073,0.06945801,-0.11639404,0.039611816,0.053497314,-0.02809143,-0.095458984,0.032684326,0.094055176,0.02935791,0.05722046,0.06604004,0.03060913,0.024093628,-0.062347412,0.014183044,-0,-0.04498291,-0.07019043,-0.028869629,0.0058517456,-0.023498535,0.013534546,-0.04876709,-0.085632324,-0.04284668,0.039642334,0.008964539,-0.061523438,0.021255493,0.042785645,0.017532349,0.02230835,0.08892822,0.034362793,0.010269165,0.040222168,-0.117370605,-0.030944824,-0.00869751,-0.02798462,-0.0501709,-0.022323608,-0.02583313,0.016830444,0.056396484,-0.03213501,-0.028030396,-0.040130615,0.0067329407,-0.016159058,-0.026443481,0.006931305,-0.025161743,-0.12805176,0.06713867,-0.0035171509,0.08154297,-0.010818481,0.080322266,-0.005130768,-0.093566895,0.03326416,0.09790039,0.0010509491,0.033477783,0.0069236755,-0.0030002594,0.08227539,0.017852783,0.003818512,-0.0014619827,-0.00031113625,0.035980225,0.0075263977,0.024032593,0.027389526,0.019821167,0.03086853,-0.0034236908,0.023376465]');
INSERT INTO public.memories VALUES (6, 'user.telegram.1.facts', '6', 1, 1, false, '2026-12-25 15:05:22+00', '2026-12-25 15:05:22+00', 'here', NULL, NULL, 3, false, false, '2026-12-25 15:05:26.043399+00', 0, NULL, NULL, true, '{621532550,1517244901,-229660991}', 1, '[-0.1104126,0.07409668,-0.0013113022,-0.008377075,-0.08441162,-0.08050537,0.0053367615,0.06359863,0.01574707,-0.0067825317,-0.06451416,-0.053741455,-0.059753418,0.043640137,-0.076538086,0.034454346,0.00919342,0.062286377,-0.05178833,-0.038909912,-0.077819824,0.06842041,0.084472656,-0.052825928,0.029342651,0.03378296,-0.0019359589,0.007320404,0.045928955,0.025283813,-0.0035190582,-0.063964844,0.030426025,-0.03970337,-0.0028820038,-0.049468994,-0.01965332,0.061920166,0.025604248,0.02809143,-0.00051784515,0.039764404,0.044036865,0.013954163,0.0060768127,-0.042022705,-0.046447754,-0.03817749,0.06274414,0.036346436,-0.024520874,-0.050567627,-0.03894043,-0.022476196,0.040283203,-0.019577026,0.009292603,-0.026870728,-0.02456665,0.05496216,0.03753662,0.00022923946,-0.046142578,0.14001465,-0.08666992,0.051849365,-0.032226562,-0.06964111,-0.05682373,-0.005870819,-0.018875122,-0.038635254,0.1194458,0.08935547,0.08502197,-0.02494812,0.118896484,0.031143188,-0.018554688,0.0071754456,0.009399414,-0.06188965,-0.055877686,-0.008972168,-0.0881958,-0.0048980713,-0.044769287,0.010566711,-0.0524292,-0.00869751,0.06463623,-0.050720215,0.0065231323,-0.03845215,0.015068054,0.012329102,-0.03591919,0.045013428,-0.076049805,0.14074707,-0.09100342,0.0042762756,0.032409668,-0.022323608,-0.0010089874,0.02180481,-0.0158844,-0.035491943,-0.038024902,-0.042175293,0.023223877,-0.0043678284,0.023117065,0.029449463,0.014190674,0.0033836365,0.0048828125,-0.0061073303,-0.0152282715,0.001581192,-0.044525146,-0.02418518,-0.08453369,0.04815674,-0.015731812,-0.030441284,0.043151855,-0,0.053131104,-0.05795288,0.055480957,-0.054992676,0.040985107,0.078552246,0.027435303,-0.0015449524,-0.0569458,-0.08154297,0.021255493,-0.009300232,-0.020324707,-0.058044434,-0.14282227,0.088012695,-0.05807495,0.030975342,-0.11273193,0.10003662,0.03894043,-0.080444336,-0.019989014,0.12164307,-0.046539307,-0.010520935,0.0095825195,-0.054718018,0.09564209,0.011497498,-0.02973938,-0.00843811,0.018722534,-0.0362854,-0.037506104,0.038208008,-0.016998291,-0.03237915,-0.012260437,-0.03137207,0.016082764,0.03842163,-0.064086914,0.07519531,-0.015792847,-0.024887085,0.03149414,0.10443115,0.041259766,0.009292603,-0.09008789,-0.052703857,-0.061553955,0.028381348,-0.034423828,-0.03881836,0.048461914,0.026763916,0.034576416,0.001739502,-0.04147339,0.010505676,-0.0014533997,0.014701843,-0.052825928,-0.074035645,-0.018463135,-0.03845215,-0.062438965,-0.037597656,-0.01083374,0.012908936,-0.06768799,0.0008573532,-0.0637207,-0.014213562,0.042755127,0.06768799,-0.10235596,0.0390625,0.03640747,0.020599365,-0.0070877075,0.0006570816,-0.0748291,0.031951904,-0.07550049,-0.021560669,0.008781433,0.08880615,-0.06958008,-0.022949219,-0.011116028,0.008934021,-0.030059814,-0,0.028549194,-0.016815186,0.04663086,0.042510986,0.060760498,-0.02079773,-0.024841309,0.13757324,0.04345703,-0.009300232,0.07513428,0.054229736,0.07055664,-0.0552063,0.056243896,0.01474762,0.018157959,0.06774902,-0.030593872,-0.009231567,-0.04751587,0.10180664,-0.028640747,-0.022842407,0.02330017,0.08355713,-0.035949707,-0.008285522,-0.12219238,0.054840088,-0.02748108,0.013389587,-0.12322998,0.00667572,-0.04284668,0.08660889,-0.010620117,-0.06323242,-0.080566406,0.036712646,0.048950195,0.01751709,-0.0060920715,0.0848999,0.001039505,0.02758789,-0.030776978,0.03201294,-0.00062704086,0.0022201538,-0.03817749,0.1005249,0.0066490173,0.028686523,-0.0024032593,0.031829834,0.059692383,-0.043914795,-0.03164673,-0.059814453,-0.006576538,-0.05847168,0.036743164,0.07519531,-0.021102905,-0.01826477,0.034454346,0.0519104,0.020645142,-0.010231018,-0.013832092,-0.04660034,-0.058044434,-0.05911255,0.012229919,0.05734253,-0.017166138,-0.084228516,-0.08227539,0.041503906,-0.046325684,-0.04348755,0.058166504,0.07147217,-0.026031494,0.0010557175,0.079589844,-0.014709473,-0.021438599,0.030853271,-0.010665894,0.0579834,-0.023010254,0.0022258759,0.07513428,-0,-0.03225708,-0.057556152,-0.037261963,0.02696228,-0.033294678,-0.08648682,-0.090148926,0.020874023,-0.10644531,0.026351929,0.042175293,0.050720215,-0.05026245,-0.00894928,0.12927246,-0.075927734,0.020614624,0.043395996,0.00015985966,-0.012062073,-0.05014038,-0.045013428,0.11468506,0.026733398,0.019454956,0.081970215,0.043670654,0.023284912,-0.004196167,0.0927124,-0.0024662018,0.0793457,-0.034729004,0.012191772,0.027679443,-0.051757812,-0.016067505,-0.057556152,-0.03527832,0.009101868,-0.008514404,0.03338623,0.004760742,0.11090088,-0.119628906,-0.023254395,0.13806152,0.043304443,0.01777649,-0.04449463,-0.016571045,-0.016906738,0.0018939972,-0.041625977,-0.046722412,0.0050086975,0.048583984,-0.03781128,-0.019485474,0.003921509,0.013534546,-0.032440186,0.06347656,-0.004207611]');
INSERT INTO public.memories VALUES (2, 'user.discord.1586037157812764708.facts', '2', 8, 8, false, '2026-12-25 15:05:25.568+00', '2026-12-25 15:05:25.568+00', 'here', NULL, '1586037157812764710', 4, false, true, '2026-12-25 15:05:25.588647+00', 0, NULL, NULL, true, '{-1375596852,-263749101,-1044988899}', 1, '[0.0040245056,-0.041900635,-0.018951416,0.029418945,-0.11480713,-0.068481445,0.09954834,-0.01525116,0.085998535,0.003616333,0.0007953644,-0.0715332,0.035949707,0.019180298,-0.034973145,0.012207031,0.058563232,-0.003528595,0.03555298,-0.08728027,-0.083740234,0.064331055,0.09429932,0.011909485,-0.0848999,-0.04019165,0.047058105,0.023590088,-0.03604126,-0.011077881,-0.011436462,0.045013428,0.031707764,-0.011672974,-0.007259369,-0.053009033,-0.010559082,0.09942627,0.1282959,0.015434265,0.010765076,0.029556274,0.03640747,-0.070495605,-0.0012331009,-0.016586304,-0.01550293,-0.057556152,-0.00010573864,0.0026741028,0.01309967,-0.013977051,-0.013397217,0.015563965,-0.029434204,-0.062286377,-0.003440857,0.037475586,-0.031829834,0.08880615,-0.018035889,0.06555176,0.046936035,0.0105896,-0.06311035,0.03302002,-0.050048828,0.046936035,0.02909851,0.05065918,-0.0012073517,0.020126343,0.1217041,-0.0012807846,-0.00027608871,-0.06866455,0.08276367,0.047546387,0.064819336,0.04486084,-0.17871094,-0.04827881,-0.02734375,-0.037994385,0.0012302399,0.0015068054,0.016098022,-0.0055732727,-0.0836792,-0.117248535,-0.07183838,-0.06222534,0.02368164,-0.008850098,-0.05569458,-0.12609863,-0.035064697,-0.04714966,-0.09942627,0.05657959,-0.041992188,0.067993164,-0.015213013,-0.020721436,0.11029053,0.03677368,-0.019500732,0.062072754,0.047302246,-0.0345459,-0.028167725,-0.03363037,0.020584106,-0.000120937824,0.019714355,-0.01197052,-0.10223389,-0.05606079,0.066833496,-0.0046806335,0.015533447,0.07989502,-0.12561035,0.02734375,-0.008529663,0.018066406,0.03942871,-0,-0.028259277,0.017196655,0.031677246,0.045898438,-0.0158844,0.012611389,-0.030731201,0.02305603,-0.040222168,-0.0009665489,0.07891846,-0.0076141357,0.0053482056,-0.017105103,-0.02394104,0.031585693,-0.066589355,-0.019500732,0.07879639,0.0023899078,-0.11315918,0.05529785,0.01991272,0.012573242,0.024642944,-0.035949707,0.0060272217,-0.038757324,-0.023834229,0.02545166,0.08062744,0.003019333,0.021942139,0.0015096664,-0.09655762,-0.063964844,0.02508545,-0.054473877,-0.085754395,0.1361084,0.05935669,-0.06222534,0.021820068,0.032958984,-0.02319336,-0.040405273,0.025177002,0.07373047,0.028549194,-0.018295288,0.035003662,0.005130768,0.107421875,-0.026809692,-0.06542969,-0.07183838,0.077941895,0.023468018,-0.019180298,0.08843994,-0.00017046928,-0.03640747,-0.030426025,-0.0016069412,0.010620117,-0.018951416,-0.033813477,-0.01348114,-0.04067993,0.020965576,0.0023059845,-0.037841797,0.05734253,-0.0059394836,0.081970215,-0.02029419,0.014472961,0.038024902,-0.020584106,-0.03668213,0.06768799,-0.03237915,-0.044891357,-0.008659363,-0.09075928,0.07232666,0.015174866,-0.04324341,0.011360168,0.033843994,-0.12988281,0.016326904,-0.003873825,0.02279663,-0.01977539,0,-0.013557434,0.003408432,0.025543213,0.02116394,-0.019119263,-0.029968262,0.020111084,0.06549072,-0.055786133,0.013000488,0.01058197,-0.038726807,0.04937744,-0.03543091,0.061431885,0.0715332,0.013847351,0.033325195,0.06021118,-0.050048828,-0.08721924,0.107910156,-0.039520264,0.0016012192,-0.025894165,0.046295166,0.043792725,-0.02293396,0.047821045,-0.05633545,-0.046447754,-0.07055664,-0.0032863617,-0.020019531,-0.035339355,0.06542969,-0.013893127,-0.07879639,-0.11328125,-0.024139404,-0.06536865,-0.03918457,-0.025909424,0.13220215,0.030899048,-0.023498535,-0.04788208,0.038726807,0.012023926,0.13452148,-0.08465576,-0.047821045,0.022903442,-0.07647705,0.0017108917,0.045166016,-0.06896973,-0.03894043,0.002325058,-0.042816162,0.05038452,0.04611206,0.0736084,0.1005249,0.015716553,-0.07952881,-0.10070801,-0.034301758,0.038604736,-0.036956787,0.02633667,0.028778076,-0.017471313,-0.03579712,0.009719849,0.111328125,0.06536865,-0.070129395,-0.06173706,0.055236816,-0.07446289,-0.052459717,0.0725708,0.06304932,-0.03338623,-0.022903442,-0.049041748,0.0836792,0.051879883,-0.019439697,0.03466797,0.03152466,0.006980896,-0.052459717,-0.0031337738,-0,0.022415161,-0.028915405,-0.025543213,0.03717041,0.034973145,0.020080566,-0.027450562,-0.11199951,-0.034088135,0.040924072,-0.022994995,-0.0005502701,-0.08892822,0.050567627,-0.037475586,0.02532959,0.036865234,0.046020508,0.045928955,0.06524658,-0.10144043,0.011909485,0.08331299,-0.06903076,-0.02078247,-0.0463562,-0.0146865845,0.078552246,-0.051940918,0.01033783,-0.0031032562,0.029891968,0.017333984,0.02897644,0.025619507,-0.027038574,0.021453857,0.029922485,0.016143799,0.012954712,0.005962372,0.03982544,0.0034675598,0.007575989,-0.029953003,0.053253174,0.015220642,0.027023315,0.07635498,-0.006664276,-0.07159424,0.0033283234,0.05230713,-0.007621765,0.009925842,0.025756836,-0.028213501,-0.0496521,0.088012695,0.027038574,-0.021881104,0.0015525818,0.013641357,-0.042236328]');
INSERT INTO public.memory_sources VALUES (4, 8);
INSERT INTO public.memory_sources VALUES (6, 2);
INSERT INTO public.message_terms VALUES (2, 1, 1, '{621532550,1517244901,-229660991}');
INSERT INTO public.message_terms VALUES (3, 1, NULL, '{-2107573825}');
INSERT INTO public.message_terms VALUES (8, 6, 6, '{-1775995950,-1856227367,762557678,-785831876,-340188931,-1637986349,-1664053650,-255412482,1387365631,-1942437290,1380351905,1912404426}');
INSERT INTO public.message_terms VALUES (9, 6, NULL, '{-2107573825}');
INSERT INTO public.message_terms VALUES (19, 13, 13, '{-172759705,-1732694391,-1005324110}');
INSERT INTO public.message_vectors VALUES (2, 1, 1, 1, '[-0.1104126,0.07409668,-0.0013113022,-0.008377075,-0.08441162,-0.08050537,0.0053367615,0.06359863,0.01574707,-0.0067825317,-0.06451416,-0.053741455,-0.059753418,0.043640137,-0.076538086,0.034454346,0.00919342,0.062286377,-0.05178833,-0.038909912,-0.077819824,0.06842041,0.084472656,-0.052825928,0.029342651,0.03378296,-0.0019359589,0.007320404,0.045928955,0.025283813,-0.0035190582,-0.063964844,0.030426025,-0.03970337,-0.0028820038,-0.049468994,-0.01965332,0.061920166,0.025604248,0.02809143,-0.00051784515,0.039764404,0.044036865,0.013954163,0.0060768127,-0.042022705,-0.046447754,-0.03817749,0.06274414,0.036346436,-0.024520874,-0.050567627,-0.03894043,-0.022476196,0.040283203,-0.019577026,0.009292603,-0.026870728,-0.02456665,0.05496216,0.03753662,0.00022923946,-0.046142578,0.14001465,-0.08666992,0.051849365,-0.032226562,-0.06964111,-0.05682373,-0.005870819,-0.018875122,-0.038635254,0.1194458,0.08935547,0.08502197,-0.02494812,0.118896484,0.031143188,-0.018554688,0.0071754456,0.009399414,-0.06188965,-0.055877686,-0.008972168,-0.0881958,-0.0048980713,-0.044769287,0.010566711,-0.0524292,-0.00869751,0.06463623,-0.050720215,0.0065231323,-0.03845215,0.015068054,0.012329102,-0.03591919,0.045013428,-0.076049805,0.14074707,-0.09100342,0.0042762756,0.032409668,-0.022323608,-0.0010089874,0.02180481,-0.0158844,-0.035491943,-0.038024902,-0.042175293,0.023223877,-0.0043678284,0.023117065,0.029449463,0.014190674,0.0033836365,0.0048828125,-0.0061073303,-0.0152282715,0.001581192,-0.044525146,-0.02418518,-0.08453369,0.04815674,-0.015731812,-0.030441284,0.043151855,-0,0.053131104,-0.05795288,0.055480957,-0.054992676,0.040985107,0.078552246,0.027435303,-0.0015449524,-0.0569458,-0.08154297,0.021255493,-0.009300232,-0.020324707,-0.058044434,-0.14282227,0.088012695,-0.05807495,0.030975342,-0.11273193,0.10003662,0.03894043,-0.080444336,-0.019989014,0.12164307,-0.046539307,-0.010520935,0.0095825195,-0.054718018,0.09564209,0.011497498,-0.02973938,-0.00843811,0.018722534,-0.0362854,-0.037506104,0.038208008,-0.016998291,-0.03237915,-0.012260437,-0.03137207,0.016082764,0.03842163,-0.064086914,0.07519531,-0.015792847,-0.024887085,0.03149414,0.10443115,0.041259766,0.009292603,-0.09008789,-0.052703857,-0.061553955,0.028381348,-0.034423828,-0.03881836,0.048461914,0.026763916,0.034576416,0.001739502,-0.04147339,0.010505676,-0.0014533997,0.014701843,-0.052825928,-0.074035645,-0.018463135,-0.03845215,-0.062438965,-0.037597656,-0.01083374,0.012908936,-0.06768799,0.0008573532,-0.0637207,-0.014213562,0.042755127,0.06768799,-0.10235596,0.0390625,0.03640747,0.020599365,-0.0070877075,0.0006570816,-0.0748291,0.031951904,-0.07550049,-0.021560669,0.008781433,0.08880615,-0.06958008,-0.022949219,-0.011116028,0.008934021,-0.030059814,-0,0.028549194,-0.016815186,0.04663086,0.042510986,0.060760498,-0.02079773,-0.024841309,0.13757324,0.04345703,-0.009300232,0.07513428,0.054229736,0.07055664,-0.0552063,0.056243896,0.01474762,0.018157959,0.06774902,-0.030593872,-0.009231567,-0.04751587,0.10180664,-0.028640747,-0.022842407,0.02330017,0.08355713,-0.035949707,-0.008285522,-0.12219238,0.054840088,-0.02748108,0.013389587,-0.12322998,0.00667572,-0.04284668,0.08660889,-0.010620117,-0.06323242,-0.080566406,0.036712646,0.048950195,0.01751709,-0.0060920715,0.0848999,0.001039505,0.02758789,-0.030776978,0.03201294,-0.00062704086,0.0022201538,-0.03817749,0.1005249,0.0066490173,0.028686523,-0.0024032593,0.031829834,0.059692383,-0.043914795,-0.03164673,-0.059814453,-0.006576538,-0.05847168,0.036743164,0.07519531,-0.021102905,-0.01826477,0.034454346,0.0519104,0.020645142,-0.010231018,-0.013832092,-0.04660034,-0.058044434,-0.05911255,0.012229919,0.05734253,-0.017166138,-0.084228516,-0.08227539,0.041503906,-0.046325684,-0.04348755,0.058166504,0.07147217,-0.026031494,0.0010557175,0.079589844,-0.014709473,-0.021438599,0.030853271,-0.010665894,0.0579834,-0.023010254,0.0022258759,0.07513428,-0,-0.03225708,-0.057556152,-0.037261963,0.02696228,-0.033294678,-0.08648682,-0.090148926,0.020874023,-0.10644531,0.026351929,0.042175293,0.050720215,-0.05026245,-0.00894928,0.12927246,-0.075927734,0.020614624,0.043395996,0.00015985966,-0.012062073,-0.05014038,-0.045013428,0.11468506,0.026733398,0.019454956,0.081970215,0.043670654,0.023284912,-0.004196167,0.0927124,-0.0024662018,0.0793457,-0.034729004,0.012191772,0.027679443,-0.051757812,-0.016067505,-0.057556152,-0.03527832,0.009101868,-0.008514404,0.03338623,0.004760742,0.11090088,-0.119628906,-0.023254395,0.13806152,0.043304443,0.01777649,-0.04449463,-0.016571045,-0.016906738,0.0018939972,-0.041625977,-0.046722412,0.0050086975,0.048583984,-0.03781128,-0.019485474,0.003921509,0.013534546,-0.032440186,0.06347656,-0.004207611]', DEFAULT);
INSERT INTO public.message_vectors VALUES (8, 6, 6, 1, '[0.021469116,0.08905029,0.02178955,0.010498047,0.08996582,0.058044434,0.068481445,0.053619385,0.053009033,-0.041778564,0.07147217,-0.109680176,0.009117126,-0.047821045,0.014846802,0.0009188652,0.049591064,-0.0036067963,-0.08282471,0.0657959,0.04989624,0.024719238,-0.0032405853,0.04171753,-0.054382324,0.060302734,-0.06347656,-0.02255249,0.03314209,-0.02381897,-0.040222168,0.026046753,0.021148682,0.017288208,0.0040016174,-0.031433105,-0.05496216,-0.09661865,0.061950684,0.03414917,-0.043945312,-0.013389587,0.07800293,-0.10723877,-0.017410278,-0.019546509,-0.038482666,0.046875,0.097717285,0.037719727,-0.07928467,0.00021886826,-0.023117065,0.05154419,0.04031372,0.055511475,0.027191162,-0.06500244,-0.007858276,0.015312195,-0.05053711,0.001083374,0.043151855,-0.005191803,-0.015617371,-0.04660034,-0.020553589,-0.060577393,-0.037353516,0.06137085,0.007019043,-0.023376465,-0.029922485,0.002620697,-0.028503418,-0.0073776245,0.003112793,0.04888916,0.03765869,0.042266846,-0.028457642,-0.06732178,-0.026779175,0.0056648254,0.009857178,0.06329346,-0.023513794,0.05630493,0.0073280334,0.012016296,-0.076538086,0.031280518,-0.051361084,0.014183044,-0.16564941,0.024520874,-0.033721924,-0.03945923,-0.02986145,0.048675537,0.016021729,0.06311035,0.015075684,-0.055267334,-0.016921997,-0.0071372986,0.009590149,0.03253174,0.041015625,-0.052215576,0.0003938675,-0.10107422,-0.06463623,-0.052764893,-0.025604248,0.021057129,0.015174866,-0.011001587,-0.12347412,-0.040161133,0.044708252,-7.1406364e-05,-0.058044434,-0.062805176,-0.07879639,-0.13562012,0.04421997,0,-0.015472412,0.023376465,0.0670166,-0.037384033,-0.03930664,-0.020492554,0.030899048,0.0413208,-0.036315918,-0.0032024384,0.021560669,0.009254456,-0.05770874,-0.046447754,-0.070495605,0.0357666,0.0074386597,-0.10192871,0.061798096,0.020751953,0.08251953,-0.0690918,-0.005344391,0.10089111,0.04031372,-0.07727051,0.062683105,-0.038909912,-0.05090332,0.04534912,0.0025520325,0.012329102,-0.03390503,-0.05731201,0.028259277,-0.0026760101,0.041900635,0.10101318,-0.0044174194,0.016799927,0.08892822,-0.054870605,-0.10211182,-0.04071045,0.04034424,0.110839844,0.0256958,-0.012809753,-0.016494751,-0.03543091,0.019760132,-0.034210205,-0.034942627,0.01259613,0.045288086,-0.028640747,-0.02961731,0.0309906,-0.08099365,-0.05718994,0.02168274,-0.15209961,-0.0836792,0.091430664,-0.10040283,-0.041168213,0.047210693,-0.04473877,0.033203125,-0.06585693,-0.01448822,0.008552551,0.051940918,0.028930664,-0.04788208,0.009094238,-0.046844482,0.033355713,0.11126709,-0.028320312,-0.01537323,-0.01939392,-0.018814087,0.024475098,0.030303955,0.038208008,0.032196045,0.0015907288,-0.039398193,0.047546387,-0.17102051,0.0053596497,0.14562988,-0.02961731,-0.08557129,-0,0.00440979,0.057006836,0.0031642914,-0.020751953,0.021514893,0.011764526,0.048706055,0.13134766,-0.036346436,0.021362305,-0.013969421,-0.06652832,0.012512207,0.026153564,0.034362793,0.049346924,0.01966858,-0.01878357,-0.06317139,0.07910156,-0.018539429,-0.06060791,0.05090332,0.017181396,-0.026641846,0.028778076,0.07208252,0.0030937195,-0.028320312,-0.010215759,-0.035736084,0.0064926147,-0.04824829,0.060668945,-0.01977539,0.010131836,0.007484436,-0.09869385,-0.088012695,0.077819824,-0.010398865,-0.0065727234,-0.029144287,0.039154053,-0.007385254,-0.010253906,-0.10662842,-0.13012695,-0.078430176,0.061523438,-0.00048279762,-0.024673462,-0.021850586,0.016418457,-0.0070762634,0.044952393,0.02243042,-0.007904053,-0.03652954,-0.0013828278,-0.048706055,0.039154053,-0.070129395,0.08099365,0.05783081,-0.011779785,0.048614502,-0.043304443,-0.018478394,0.09210205,0.13049316,0.027862549,-0.013710022,0.017456055,-0.07299805,-0.0076141357,-0.030075073,0.011108398,-0.018753052,0.06994629,-0.003944397,-0.013809204,-0.021942139,-0.061645508,-0.016647339,-0.029937744,0.0014228821,-0.017654419,-0.09490967,0.0057144165,-0.015266418,0.019760132,0.032318115,-0.037841797,-0.0075950623,-0,-0.0016517639,-0.06536865,0.03665161,-0.056030273,0.064941406,-0.025863647,-0.10845947,0.0713501,0.04373169,-0.013763428,0.07501221,0.013671875,-0.04248047,0.07849121,-0.026473999,0.04168701,0.0059394836,0.02659607,0.07470703,-0.029037476,0.015335083,0.013946533,-0.014602661,0.0051956177,0.023071289,0.012107849,-0.092041016,-0.0070648193,-0.02758789,0.062438965,0.008430481,0.022079468,0.04714966,-0.052520752,-0.040222168,-0.07324219,-0.008972168,-0.048706055,0.037902832,0.021438599,0.059661865,0.07208252,0.0013227463,0.032958984,0.068237305,-0.075805664,0.07421875,0.0287323,-0.0009937286,0.0047721863,-0.0231781,-0.0010662079,0.014099121,-0.06286621,-0.06298828,0.059143066,0.061279297,0.07006836,0.06402588,0.00039219856,0.06060791,0.079956055,0.0049362183,-0.052764893]', DEFAULT);
INSERT INTO public.message_vectors VALUES (3, 1, NULL, 1, '[-0.1083374,-0.04156494,-0.045928955,-0.039489746,0.04434204,0.0040779114,0.08605957,-0.06323242,-0.09411621,-0.0637207,0.023147583,0.036254883,0.059753418,0.018585205,-0.030014038,0.0579834,0.032928467,-0.0982666,-0.0579834,0.119506836,-0.0124053955,0.0030918121,0.04623413,0.019088745,-0.00756073,-0.0647583,-0.035827637,-0.004360199,-0.014259338,-0.02017212,-0.07861328,0.04156494,0.031921387,-0.018692017,-0.08538818,-0.02911377,-0.0869751,-0.054504395,0.09320068,0.013259888,0.022537231,-0.034942627,-0.06210327,0.038024902,0.045562744,0.00011789799,-0.020874023,-0.047546387,0.05130005,0.007850647,-0.018997192,-0.08081055,-0.06707764,0.10974121,0.041015625,0.0023860931,0.019317627,-0.035217285,0.046447754,-0.039154053,-0.017211914,-0.0061569214,-0.19628906,0.09057617,0.030426025,0.0009784698,0.01474762,-0.045959473,-0.044433594,0.0791626,0.04208374,-0.09411621,-0.018066406,-0.10461426,-0.03845215,0.01058197,-0.0030269623,0.0026397705,0.07116699,0.103637695,-0.006603241,0.043823242,-0.06689453,-0.0211792,0.06274414,-0.05783081,0.10467529,0.060791016,-0.035827637,0.057128906,-0.051208496,-0.004047394,0.0736084,0.02645874,-0.06591797,0.009712219,0.008041382,-0.003288269,-0.12463379,0.10040283,0.06756592,0.04837036,-0.04901123,0.06463623,-0.020050049,-0.012466431,-0.016494751,0.019592285,-0.07867432,-0.0395813,0.016921997,-0.021820068,0.0013246536,0.06719971,-0.014213562,0.054016113,-0.008720398,0.011474609,-0.0036201477,0.0039024353,0.0042152405,-0.034179688,0.028259277,0.017684937,-0.04425049,-0.095458984,0.018997192,-0,0.028533936,0.04348755,0.015823364,0.028503418,0.023651123,0.010246277,-0.024780273,-0.026824951,0.021881104,0.0524292,0.14416504,0.022338867,-0.014007568,-0.018875122,-0.012954712,0.05706787,-0.032592773,0.036743164,0.047302246,0.05154419,-0.005138397,-0.066711426,-0.09527588,0.05709839,-0.047912598,-0.02178955,0.015838623,-0.09893799,0.10491943,0.036712646,-0.021377563,-0.011894226,0.015235901,-0.0134887695,0.031234741,-0.012275696,0.015296936,-0.03302002,-0.052764893,-0.035186768,0.027770996,0.019042969,-0.047729492,0.049041748,-0.04107666,0.02192688,0.09564209,0.04675293,-0.12432861,0.020874023,-0.040496826,0.06335449,-0.091552734,0.0491333,-0.060150146,-0.072265625,-0.0031642914,0.045196533,0.012313843,0.03527832,-0.0007209778,0.0914917,0.006427765,-0.010147095,-0.039886475,0.0022697449,-0.056030273,0.029373169,0.060180664,-0.033172607,-0.0368042,-0.02507019,0.078063965,0.013130188,-0.0031375885,0.02279663,-0.026153564,-0.015731812,0.12017822,-0.032958984,0.0015516281,0.01499939,-0.00868988,0.023513794,0.04550171,0.07678223,0.038391113,-0.005771637,0.019454956,0.029968262,-0.056243896,0.064331055,0.11413574,0.01776123,-0.068847656,0,-0.027130127,0.04071045,0.016601562,0.11364746,-0.040374756,0.031234741,0.037261963,0.053833008,0.0070114136,0.0043525696,-0.01322937,-0.10656738,0.00027751923,-0.050842285,0.0055656433,0.023834229,0.07373047,-0.011367798,-0.025970459,-0.003665924,-0.041107178,0.06994629,-0.080078125,-0.019577026,-0.0093688965,0.0770874,-0.05783081,-0.02041626,0.0072288513,0.02468872,0.03262329,-0.062042236,-0.04522705,-0.009223938,0.076538086,0.06185913,0.0013971329,-0.030029297,-0.0126953125,-0.14794922,-0.005302429,-0.013397217,-0.034973145,0.13305664,0.010665894,-0.022140503,0.023742676,-0.031799316,0.007171631,0.051452637,-0.080444336,-0.060546875,0.026229858,-0.03982544,-0.030456543,0.031311035,-0.006126404,0.036987305,-0.013145447,-0.019638062,-0.100097656,-0.034484863,-0.02708435,0.1161499,0.060028076,-0.03704834,-0.053100586,-0.029891968,0.02986145,-0.044799805,0.060272217,-0.058746338,-0.06427002,-0.04498291,-0.039978027,-0.052520752,0.028717041,0.003665924,0.007423401,-0.0084991455,0.017059326,0.06890869,-0.004459381,-0.030166626,0.032073975,-0.088256836,0.042175293,-0.028823853,-0.04171753,0.044952393,-0.024246216,-0.04650879,0.10498047,-0.018356323,-0.025848389,-0,-0.0209198,0.02947998,-0.035064697,0.036987305,0.01828003,0.019729614,-0.042388916,0.020553589,0.029342651,0.024169922,0.0017061234,0.0006623268,-0.016433716,0.006477356,0.053771973,0.038146973,-0.05731201,-0.06945801,-0.06427002,-4.351139e-05,-0.018127441,0.046905518,0.041015625,0.052703857,0.06262207,0.06317139,-0.0044555664,0.063964844,0.076171875,-0.03265381,0.12176514,0.068359375,0.0070610046,0.005203247,0.022521973,-0.072265625,-0.036102295,0.050628662,0.04272461,-0.06048584,0.008560181,0.08685303,0.013412476,0.022232056,0.045318604,-0.05041504,0.08526611,-0.018463135,-0.06616211,0.00831604,-0.002380371,0.033691406,-0.031433105,0.020629883,0.057647705,-0.00017011166,0.006843567,0.0141067505,0.058929443,0.010475159,0.10864258,0.044677734,0.045043945,0.03857422]', DEFAULT);
INSERT INTO public.message_vectors VALUES (9, 6, NULL, 1, '[-0.1083374,-0.04156494,-0.045928955,-0.039489746,0.04434204,0.0040779114,0.08605957,-0.06323242,-0.09411621,-0.0637207,0.023147583,0.036254883,0.059753418,0.018585205,-0.030014038,0.0579834,0.032928467,-0.0982666,-0.0579834,0.119506836,-0.0124053955,0.0030918121,0.04623413,0.019088745,-0.00756073,-0.0647583,-0.035827637,-0.004360199,-0.014259338,-0.02017212,-0.07861328,0.04156494,0.031921387,-0.018692017,-0.08538818,-0.02911377,-0.0869751,-0.054504395,0.09320068,0.013259888,0.022537231,-0.034942627,-0.06210327,0.038024902,0.045562744,0.00011789799,-0.020874023,-0.047546387,0.05130005,0.007850647,-0.018997192,-0.08081055,-0.06707764,0.10974121,0.041015625,0.0023860931,0.019317627,-0.035217285,0.046447754,-0.039154053,-0.017211914,-0.0061569214,-0.19628906,0.09057617,0.030426025,0.0009784698,0.01474762,-0.045959473,-0.044433594,0.0791626,0.04208374,-0.09411621,-0.018066406,-0.10461426,-0.03845215,0.01058197,-0.0030269623,0.0026397705,0.07116699,0.103637695,-0.006603241,0.043823242,-0.06689453,-0.0211792,0.06274414,-0.05783081,0.10467529,0.060791016,-0.035827637,0.057128906,-0.051208496,-0.004047394,0.0736084,0.02645874,-0.06591797,0.009712219,0.008041382,-0.003288269,-0.12463379,0.10040283,0.06756592,0.04837036,-0.04901123,0.06463623,-0.020050049,-0.012466431,-0.016494751,0.019592285,-0.07867432,-0.0395813,0.016921997,-0.021820068,0.0013246536,0.06719971,-0.014213562,0.054016113,-0.008720398,0.011474609,-0.0036201477,0.0039024353,0.0042152405,-0.034179688,0.028259277,0.017684937,-0.04425049,-0.095458984,0.018997192,-0,0.028533936,0.04348755,0.015823364,0.028503418,0.023651123,0.010246277,-0.024780273,-0.026824951,0.021881104,0.0524292,0.14416504,0.022338867,-0.014007568,-0.018875122,-0.012954712,0.05706787,-0.032592773,0.036743164,0.047302246,0.05154419,-0.005138397,-0.066711426,-0.09527588,0.05709839,-0.047912598,-0.02178955,0.015838623,-0.09893799,0.10491943,0.036712646,-0.021377563,-0.011894226,0.015235901,-0.0134887695,0.031234741,-0.012275696,0.015296936,-0.03302002,-0.052764893,-0.035186768,0.027770996,0.019042969,-0.047729492,0.049041748,-0.04107666,0.02192688,0.09564209,0.04675293,-0.12432861,0.020874023,-0.040496826,0.06335449,-0.091552734,0.0491333,-0.060150146,-0.072265625,-0.0031642914,0.045196533,0.012313843,0.03527832,-0.0007209778,0.0914917,0.006427765,-0.010147095,-0.039886475,0.0022697449,-0.056030273,0.029373169,0.060180664,-0.033172607,-0.0368042,-0.02507019,0.078063965,0.013130188,-0.0031375885,0.02279663,-0.026153564,-0.015731812,0.12017822,-0.032958984,0.0015516281,0.01499939,-0.00868988,0.023513794,0.04550171,0.07678223,0.038391113,-0.005771637,0.019454956,0.029968262,-0.056243896,0.064331055,0.11413574,0.01776123,-0.068847656,0,-0.027130127,0.04071045,0.016601562,0.11364746,-0.040374756,0.031234741,0.037261963,0.053833008,0.0070114136,0.0043525696,-0.01322937,-0.10656738,0.00027751923,-0.050842285,0.0055656433,0.023834229,0.07373047,-0.011367798,-0.025970459,-0.003665924,-0.041107178,0.06994629,-0.080078125,-0.019577026,-0.0093688965,0.0770874,-0.05783081,-0.02041626,0.0072288513,0.02468872,0.03262329,-0.062042236,-0.04522705,-0.009223938,0.076538086,0.06185913,0.0013971329,-0.030029297,-0.0126953125,-0.14794922,-0.005302429,-0.013397217,-0.034973145,0.13305664,0.010665894,-0.022140503,0.023742676,-0.031799316,0.007171631,0.051452637,-0.080444336,-0.060546875,0.026229858,-0.03982544,-0.030456543,0.031311035,-0.006126404,0.036987305,-0.013145447,-0.019638062,-0.100097656,-0.034484863,-0.02708435,0.1161499,0.060028076,-0.03704834,-0.053100586,-0.029891968,0.02986145,-0.044799805,0.060272217,-0.058746338,-0.06427002,-0.04498291,-0.039978027,-0.052520752,0.028717041,0.003665924,0.007423401,-0.0084991455,0.017059326,0.06890869,-0.004459381,-0.030166626,0.032073975,-0.088256836,0.042175293,-0.028823853,-0.04171753,0.044952393,-0.024246216,-0.04650879,0.10498047,-0.018356323,-0.025848389,-0,-0.0209198,0.02947998,-0.035064697,0.036987305,0.01828003,0.019729614,-0.042388916,0.020553589,0.029342651,0.024169922,0.0017061234,0.0006623268,-0.016433716,0.006477356,0.053771973,0.038146973,-0.05731201,-0.06945801,-0.06427002,-4.351139e-05,-0.018127441,0.046905518,0.041015625,0.052703857,0.06262207,0.06317139,-0.0044555664,0.063964844,0.076171875,-0.03265381,0.12176514,0.068359375,0.0070610046,0.005203247,0.022521973,-0.072265625,-0.036102295,0.050628662,0.04272461,-0.06048584,0.008560181,0.08685303,0.013412476,0.022232056,0.045318604,-0.05041504,0.08526611,-0.018463135,-0.06616211,0.00831604,-0.002380371,0.033691406,-0.031433105,0.020629883,0.057647705,-0.00017011166,0.006843567,0.0141067505,0.058929443,0.010475159,0.10864258,0.044677734,0.045043945,0.03857422]', DEFAULT);
INSERT INTO public.message_vectors VALUES (19, 13, 13, 0, NULL, DEFAULT);
INSERT INTO public.messages VALUES (8, 6, 6, 'Ben', '我爱意大利披萨', '2026-12-25 15:05:24+00', NULL, DEFAULT, NULL, false, false, false, 1, NULL);
INSERT INTO public.messages VALUES (9, 6, NULL, '', 'Fine.', '2026-12-25 15:05:24+00', 8, DEFAULT, NULL, false, false, false, 1, NULL);
INSERT INTO public.messages VALUES (2, 1, 1, 'Ana', 'My dentist is Dr Okonkwo', '2026-12-25 15:05:22+00', NULL, DEFAULT, NULL, false, false, false, 2, NULL);
INSERT INTO public.messages VALUES (3, 1, NULL, '', 'Fine.', '2026-12-25 15:05:22+00', 2, DEFAULT, NULL, false, false, false, 2, NULL);
INSERT INTO public.messages VALUES (19, 13, 13, 'Cai', 'Is the library open on Sundays?', '2026-12-25 15:05:26+00', NULL, DEFAULT, NULL, false, false, false, NULL, '2026-12-25 15:05:26.697243+00');
INSERT INTO public.passage_vectors_1_384 VALUES (1, 1, 1, '', '[0.045440674,0.03111267,0.05026245,0.034454346,-0.06427002,0.040161133,0.058532715,-0.06518555,-0.07299805,-0.08178711,-0.026428223,-0.027770996,-0.080566406,-0.011497498,-0.0025806427,-0.07348633,-0.09118652,-0.023834229,0.036468506,-0.09088135,-0.015777588,-0.08691406,0.009727478,-0.01134491,-0.027191162,0.049713135,-0.05432129,0.01008606,-0.0067977905,-0.019348145,-0.04232788,0.014854431,-0.021530151,-0.06390381,0.019866943,-0.041931152,-0.00036978722,-0.034454346,0.03692627,0.016906738,0.04043579,0.019302368,-0.0262146,-0.033599854,-0.012519836,-0.02456665,-0.0022697449,0.08477783,-0.034179688,0.12426758,0.06689453,0.04269409,0.035583496,0.08111572,-0.03274536,0.082458496,0.016784668,-0.04534912,-0.017654419,-0.041107178,-0.036376953,-0.062347412,-0.04660034,-0.025390625,-0.060668945,-0.056762695,-0.064941406,-0.043823242,0.05718994,-0.03225708,-0.10675049,0.03048706,0.015426636,0.026992798,-0.036254883,0.0126953125,0.002872467,-0.0064888,-0.06365967,0.024917603,0.025665283,0.052459717,0.09814453,0.029815674,0.03591919,0.0007777214,0.008926392,0.1295166,0.055877686,0.029968262,0.051361084,0.018707275,-0.020874023,-0.00440979,-0.07183838,0.0018129349,-0.0206604,0.08166504,-0.028518677,0.08557129,0.031402588,0.032348633,0.0069999695,0.017349243,-0.04220581,0.024169922,-0.051940918,-0.05557251,-0.0703125,-0.0692749,-0.0029468536,0.04852295,0.06933594,-0.07904053,0.012550354,-0.011169434,-0.043945312,0.055023193,0.049102783,0.01663208,0.091796875,0.099975586,0.03149414,0.0046463013,-0.09564209,0.013916016,-0.011291504,0,-0.05105591,0.10296631,0.019012451,0.0074768066,0.09429932,-0.010154724,0.0044937134,0.05633545,0.007293701,-0.041381836,0.042541504,-0.047058105,0.0034236908,-0.09082031,-0.016174316,0.019073486,0.041046143,0.11047363,0.026809692,-0.060577393,0.06604004,-0.11981201,-0.00033974648,0.0059547424,0.0031528473,-0.029052734,-0.03302002,0.04336548,-0.0032253265,0.0046806335,0.13110352,-0.008171082,0.12890625,0.043518066,0.02722168,-0.056152344,0.05706787,-0.053344727,0.040161133,-0.019744873,-0.08959961,-0.072265625,0.02784729,0.07171631,-0.08795166,-0.041168213,0.051940918,-0.022354126,0.09490967,0.117248535,0.0051460266,-0.05480957,0.02571106,-0.034332275,0.036071777,-0.017562866,0.019989014,-0.04800415,0.07165527,-0.010444641,0.02659607,-0.06652832,-0.003850937,-0.033416748,0.042236328,-0.039031982,-0.062316895,-0.040863037,0.026519775,0.019134521,0.053527832,0.09399414,0.0053482056,-0.066223145,0.014846802,0.03213501,0.0056991577,0.008338928,0.024337769,0.074523926,-0.009475708,-0.017211914,-0.040771484,-0.051879883,-0.0006775856,0.020355225,0.05618286,-0.0050964355,0.035705566,-0.0107421875,0.029510498,-0.02519226,-0.017425537,0.018066406,0.12512207,-0,0.04425049,0.033843994,-0.1385498,0.018051147,0.0015506744,-0.043701172,0.036224365,0.047607422,0.03829956,0.07293701,-0.08691406,0.105895996,-0.017944336,-0.0035820007,-0.04525757,0.017974854,0.18066406,-0.062561035,0.016311646,0.0056114197,-0.057006836,0.06161499,-0.036590576,0.01676941,0.04888916,0.066711426,0.050964355,-0.0690918,-0.01902771,0.044036865,-0.029083252,-0.025360107,0.0107803345,0.054992676,0.046203613,-0.053771973,-0.04067993,0.0869751,0.1027832,0.07507324,0.053955078,-0.0104522705,-0.025054932,-0.050811768,0.017684937,0.010345459,-0.014755249,0.042633057,0.046325684,-0.01826477,0.0025424957,-0.040863037,-0.07434082,0.021881104,0.01651001,-0.033477783,-0.08380127,-0.10290527,-0.06549072,-0.0309906,0.022018433,-0.037109375,-0.010437012,0.07171631,-0.019683838,-0.07910156,-0.0078086853,-0.015914917,0.06982422,0.014350891,-0.082336426,-0.054718018,0.0034866333,-0.036193848,-0.057434082,0.053131104,0.068237305,0.030075073,-0.025360107,-0.0076828003,-0.053771973,0.013244629,0.024047852,-0.092163086,0.022842407,-0.046844482,-0.014312744,0.01348114,-0.017745972,0.08129883,0.025466919,0.032348633,-0.010879517,0.037017822,0.066101074,-0,0.08093262,0.042144775,-0.05407715,0.0035572052,0.028167725,-0.1418457,0.047607422,-0.019073486,0.03741455,0.099731445,-0.018554688,-0.10723877,0.05392456,0.028884888,0.03652954,0.055541992,-0.019622803,0.006839752,-0.064086914,-0.07116699,-0.011474609,0.009635925,-0.039398193,-0.04977417,-0.05267334,0.00919342,0.008552551,-0.0074920654,0.0209198,-0.01979065,0.0010328293,-0.007751465,-0.044555664,-0.07885742,-0.0206604,-0.005077362,-0.041259766,-0.046936035,-0.015075684,0.027328491,-0.023086548,-0.057281494,0.047576904,0.008369446,-0.064453125,0.0042533875,-0.097595215,-0.028884888,-0.025375366,-0.017303467,0.032104492,0.036834717,0.06097412,-0.018600464,-0.06951904,0.044799805,0.015205383,-0.031234741,-0.012016296,-0.032440186,-0.09136963,-0.012275696,0.024276733,-0.03579712]');
INSERT INTO public.passages VALUES (1, 1, 1, 1, true, NULL, NULL, 'Handbook > Holidays', '# Handbook
## Holidays
Employees get 26 days of paid holiday, booked through the Larkspur portal.', '{605539020,-1793138805,605539020,-1793138805,-1316962810,-770369087,-485240041,-896655839,-1052309995,-1793138805,-148107748,-204463739,2105546667,65251971}');
INSERT INTO public.people OVERRIDING SYSTEM VALUE VALUES (6, 'telegram:2', 'en', false, NULL, true, true, 0, '-infinity');
INSERT INTO public.people OVERRIDING SYSTEM VALUE VALUES (1, 'telegram:1', 'en', false, 17, true, true, 2, '-infinity');
INSERT INTO public.people OVERRIDING SYSTEM VALUE VALUES (8, 'discord:1586037157812764708', 'en-US', false, 17, true, false, 1, '-infinity');
INSERT INTO public.people OVERRIDING SYSTEM VALUE VALUES (13, 'telegram:3', 'en', false, NULL, true, false, 0, '-infinity');
INSERT INTO public.platform_ids VALUES (1, '1', NULL);
INSERT INTO public.platform_ids VALUES (1, '3', 2);
INSERT INTO public.platform_ids VALUES (1, '4', 3);
INSERT INTO public.platform_ids VALUES (1, '7', NULL);
INSERT INTO public.platform_ids VALUES (1, '9', NULL);
INSERT INTO public.platform_ids VALUES (1, '5', NULL);
INSERT INTO public.platform_ids VALUES (1, '6', NULL);
INSERT INTO public.platform_ids VALUES (6, '1', 8);
INSERT INTO public.platform_ids VALUES (6, '2', 9);
INSERT INTO public.platform_ids VALUES (1, '11', NULL);
INSERT INTO public.platform_ids VALUES (8, '1586037157812764710', NULL);
INSERT INTO public.platform_ids VALUES (1, '13', NULL);
INSERT INTO public.platform_ids VALUES (8, '1586037158181863465', NULL);
INSERT INTO public.platform_ids VALUES (8, '1586037158425133100', NULL);
INSERT INTO public.platform_ids VALUES (1, 'press:3', NULL);
INSERT INTO public.platform_ids VALUES (13, '1', 19);
INSERT INTO public.procrastinate_events VALUES (35, 18, 'deferred', '2026-12-25 15:05:26.697243+00');
INSERT INTO public.procrastinate_events VALUES (36, 18, 'started', '2026-12-25 15:05:26.709564+00');
INSERT INTO public.procrastinate_events VALUES (37, 18, 'scheduled', '2026-12-25 15:05:31.773495+00');
INSERT INTO public.procrastinate_events VALUES (38, 18, 'deferred_for_retry', '2026-12-25 15:05:31.77411+00');
INSERT INTO public.procrastinate_events VALUES (39, 18, 'scheduled', '2026-12-25 15:05:31.773495+00');
INSERT INTO public.procrastinate_jobs VALUES (18, 'telegram', 'respond', 'chat:13', '{"id": 19}', 'todo', '2026-12-25 15:05:31.773495+00', 1, NULL, 0, false, NULL);
INSERT INTO public.reply_sources VALUES (3, 1, '{1}', '{}', '{}', '{}', '{1}', '{}', '{}', '{}');
INSERT INTO public.reply_sources VALUES (9, 6, '{6}', '{}', '{}', '{}', '{}', '{}', '{}', '{}');
INSERT INTO public.requests VALUES (19, 13, 13, '1', '2026-12-25 15:05:26+00', 19, NULL, '', false, '{}', NULL, '{}', 0, '[]', false, false, false);
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.00.00_01_initial.sql', '2026-12-25 15:05:21.013476+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.05.00_01_drop_started_at_column.sql', '2026-12-25 15:05:21.052564+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.05.00_02_drop_started_at_column.sql', '2026-12-25 15:05:21.060083+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.05.00_03_drop_procrastinate_version_table.sql', '2026-12-25 15:05:21.070139+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.06.00_01_fix_procrastinate_fetch_job.sql', '2026-12-25 15:05:21.089834+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.07.01_01_fix_trigger_status_events_insert.sql', '2026-12-25 15:05:21.097988+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.08.01_01_add_queueing_lock_column.sql', '2026-12-25 15:05:21.302432+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.10.00_01_close_fetch_job_race_condition.sql', '2026-12-25 15:05:21.319403+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.10.00_02_add_defer_job_function.sql', '2026-12-25 15:05:21.357612+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.11.00_03_add_procrastinate_periodic_defers.sql', '2026-12-25 15:05:21.396972+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.12.00_01_add_foreign_key_index.sql', '2026-12-25 15:05:21.42099+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.14.00_01_add_locks_to_periodic_defer.sql', '2026-12-25 15:05:21.431443+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.15.02_01_fix_procrastinate_defer_periodic_job.sql', '2026-12-25 15:05:21.4402+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.16.00_01_add_finish_job_and_retry_job_functions.sql', '2026-12-25 15:05:21.454949+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.17.00_01_add_trigger_on_job_deletion.sql', '2026-12-25 15:05:21.510322+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.17.00_02_delete_finished_jobs.sql', '2026-12-25 15:05:21.519293+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.17.00_03_add_checks_to_finish_job.sql', '2026-12-25 15:05:21.52489+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.17.00_04_add_checks_to_retry_job.sql', '2026-12-25 15:05:21.530896+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.18.01_01_fix_finish_job_compat_issue.sql', '2026-12-25 15:05:21.547667+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.19.00_01_add_index_on_procrastinate_jobs.sql', '2026-12-25 15:05:21.553145+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.22.00_01_add_kwargs_to_defer_periodic_job.sql', '2026-12-25 15:05:21.560625+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/00.23.00_01_null_locks_excluded.sql', '2026-12-25 15:05:21.568042+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/01.00.00_01_remove_old_finish_job_function.sql', '2026-12-25 15:05:21.572998+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/01.01.01_01_job_id_bigint.sql', '2026-12-25 15:05:21.579477+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/02.00.03_01_add_job_priority.sql', '2026-12-25 15:05:21.601167+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/02.05.00_01_add_periodic_job_priority.sql', '2026-12-25 15:05:21.613112+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/02.06.00_01_add_cancel_states.sql', '2026-12-25 15:05:21.615263+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/02.08.00_01_add_additional_params_to_retry_job.sql', '2026-12-25 15:05:21.618802+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/02.14.01_01_add_indexes_for_fetch_job.sql', '2026-12-25 15:05:21.620665+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.00.00_01_pre_cancel_notification.sql', '2026-12-25 15:05:21.624493+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.00.00_50_post_cancel_notification.sql', '2026-12-25 15:05:21.630022+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.01.00_01_pre_add_heartbeat.sql', '2026-12-25 15:05:21.644119+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.01.00_50_post_add_heartbeat.sql', '2026-12-25 15:05:21.651035+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.02.00_01_pre_batch_defer_jobs.sql', '2026-12-25 15:05:21.65277+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.02.00_50_post_batch_defer_jobs.sql', '2026-12-25 15:05:21.655011+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.03.00_01_pre_priority_lock_fetch_job.sql', '2026-12-25 15:05:21.65678+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.04.00_01_pre_add_retry_failed_job_procedure.sql', '2026-12-25 15:05:21.658739+00');
INSERT INTO public.schema_migrations VALUES ('procrastinate/03.04.00_50_post_add_retry_failed_job_procedure.sql', '2026-12-25 15:05:21.660621+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0001_conversations_and_memory.sql', '2026-12-25 15:05:21.663023+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0002_links.sql', '2026-12-25 15:05:21.793853+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0003_knowledge.sql', '2026-12-25 15:05:21.858623+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0004_shared_chats_and_usage.sql', '2026-12-25 15:05:21.878611+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0005_processes.sql', '2026-12-25 15:05:21.895148+00');
INSERT INTO public.schema_migrations VALUES ('remembot/0006_console.sql', '2026-12-25 15:05:21.90913+00');
INSERT INTO public.segments OVERRIDING SYSTEM VALUE VALUES (1, 6, 8, '2026-12-25 15:05:24+00', '2026-12-25 15:05:24+00', 'Talked of 披萨', '{6}', '{6}', NULL, 0);
INSERT INTO public.segments OVERRIDING SYSTEM VALUE VALUES (2, 1, 2, '2026-12-25 15:05:22+00', '2026-12-25 15:05:22+00', 'Talked of Okonkwo', '{1}', '{1}', NULL, 0);
INSERT INTO public.store VALUES ('user.telegram.2.summaries', '3', '{"date": "", "kind": "summary", "text": "Talked of 披萨", "topic": "", "requested": false, "importance": 2, "learned_at": "2026-12-25T15:05:24+00:00"}', '2026-12-25 15:05:25.97856+00', '2026-12-25 15:05:25.97856+00', NULL, NULL);
INSERT INTO public.store VALUES ('user.telegram.2.facts', '4', '{"date": "", "kind": "fact", "text": "我爱意大利披萨", "topic": "food", "requested": false, "importance": 3, "learned_at": "2026-12-25T15:05:24+00:00"}', '2026-12-25 15:05:25.97856+00', '2026-12-25 15:05:25.97856+00', NULL, NULL);
INSERT INTO public.store VALUES ('user.telegram.1.summaries', '5', '{"date": "", "kind": "summary", "text": "Talked of Okonkwo", "topic": "", "requested": false, "importance": 2, "learned_at": "2026-12-25T15:05:22+00:00"}', '2026-12-25 15:05:26.043399+00', '2026-12-25 15:05:26.043399+00', NULL, NULL);
INSERT INTO public.store VALUES ('user.telegram.1.facts', '6', '{"date": "", "kind": "fact", "text": "My dentist is Dr Okonkwo", "topic": "", "requested": false, "importance": 3, "learned_at": "2026-12-25T15:05:22+00:00"}', '2026-12-25 15:05:26.043399+00', '2026-12-25 15:05:26.043399+00', NULL, NULL);
INSERT INTO public.store VALUES ('user.telegram.1.facts', '1', '{"date": "", "kind": "fact", "text": "my cat is called Marzipan", "topic": "pets", "requested": true, "importance": 4, "learned_at": "2026-12-25T15:05:22+00:00"}', '2026-12-25 15:05:22.214178+00', '2026-12-25 15:05:26.060766+00', NULL, NULL);
INSERT INTO public.store VALUES ('user.discord.1586037157812764708.facts', '2', '{"date": "", "kind": "fact", "text": "my dog is called Biscuit", "topic": "pets", "requested": true, "importance": 4, "learned_at": "2026-12-25T15:05:25.568000+00:00"}', '2026-12-25 15:05:25.588647+00', '2026-12-25 15:05:26.077073+00', NULL, NULL);
INSERT INTO public.store_migrations VALUES (0);
INSERT INTO public.store_migrations VALUES (1);
INSERT INTO public.store_migrations VALUES (2);
INSERT INTO public.store_migrations VALUES (3);
INSERT INTO public.token_use VALUES ('2026-12-25', 1, 366);
INSERT INTO public.token_use VALUES ('2026-12-25', 6, 153);
SELECT pg_catalog.setval('public.arrivals', 19, true);
SELECT pg_catalog.setval('public.chats_id_seq', 13, true);
SELECT pg_catalog.setval('public.document_versions_id_seq', 1, true);
SELECT pg_catalog.setval('public.documents_id_seq', 1, true);
SELECT pg_catalog.setval('public.embedders_id_seq', 2, true);
SELECT pg_catalog.setval('public.memories_id_seq', 6, true);
SELECT pg_catalog.setval('public.passages_id_seq', 1, true);
SELECT pg_catalog.setval('public.people_id_seq', 13, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 39, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 18, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 6, true);
SELECT pg_catalog.setval('public.segments_id_seq', 2, true);
SELECT pg_catalog.setval('public.shelves', 1, true);
ALTER TABLE ONLY public.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (hour);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.chat_options
    ADD CONSTRAINT chat_options_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.chats
    ADD CONSTRAINT chats_key_key UNIQUE (key);
ALTER TABLE ONLY public.chats
    ADD CONSTRAINT chats_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkpoint_blobs
    ADD CONSTRAINT checkpoint_blobs_pkey PRIMARY KEY (thread_id, checkpoint_ns, channel, version);
ALTER TABLE ONLY public.checkpoint_migrations
    ADD CONSTRAINT checkpoint_migrations_pkey PRIMARY KEY (v);
ALTER TABLE ONLY public.checkpoint_writes
    ADD CONSTRAINT checkpoint_writes_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id);
ALTER TABLE ONLY public.claim_codes
    ADD CONSTRAINT claim_codes_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.confirmations
    ADD CONSTRAINT confirmations_pkey PRIMARY KEY (person_id, chat_id);
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.console_sessions
    ADD CONSTRAINT console_sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.document_versions
    ADD CONSTRAINT document_versions_document_id_key UNIQUE (document_id);
ALTER TABLE ONLY public.document_versions
    ADD CONSTRAINT document_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.embedders
    ADD CONSTRAINT embedders_name_key UNIQUE (name);
ALTER TABLE ONLY public.embedders
    ADD CONSTRAINT embedders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.last_heard
    ADD CONSTRAINT last_heard_pkey PRIMARY KEY (chat_id);
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_pkey PRIMARY KEY (person_id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_namespace_key_key UNIQUE (namespace, key);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memory_sources
    ADD CONSTRAINT memory_sources_pkey PRIMARY KEY (memory_id, message_id);
ALTER TABLE ONLY public.message_rates
    ADD CONSTRAINT message_rates_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.message_terms
    ADD CONSTRAINT message_terms_pkey PRIMARY KEY (message_id);
ALTER TABLE ONLY public.message_vectors
    ADD CONSTRAINT message_vectors_pkey PRIMARY KEY (message_id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.paces
    ADD CONSTRAINT paces_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.passage_vectors_1_384
    ADD CONSTRAINT passage_vectors_1_384_pkey PRIMARY KEY (passage_id);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_key_key UNIQUE (key);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pieces
    ADD CONSTRAINT pieces_pkey PRIMARY KEY (lane, chat, id);
ALTER TABLE ONLY public.platform_ids
    ADD CONSTRAINT platform_ids_pkey PRIMARY KEY (chat_id, platform_id);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT processes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reply_sources
    ADD CONSTRAINT reply_sources_pkey PRIMARY KEY (reply_id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.store_migrations
    ADD CONSTRAINT store_migrations_pkey PRIMARY KEY (v);
ALTER TABLE ONLY public.store
    ADD CONSTRAINT store_pkey PRIMARY KEY (prefix, key);
ALTER TABLE ONLY public.strangers
    ADD CONSTRAINT strangers_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.token_use
    ADD CONSTRAINT token_use_pkey PRIMARY KEY (day, person_id);
CREATE INDEX chats_parent_idx ON public.chats USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX chats_server_idx ON public.chats USING btree (server) WHERE (server IS NOT NULL);
CREATE INDEX checkpoint_blobs_thread_id_idx ON public.checkpoint_blobs USING btree (thread_id);
CREATE INDEX checkpoint_writes_thread_id_idx ON public.checkpoint_writes USING btree (thread_id);
CREATE INDEX checkpoints_thread_id_idx ON public.checkpoints USING btree (thread_id);
CREATE INDEX document_versions_message_id_idx ON public.document_versions USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX documents_chat_id_idx ON public.documents USING btree (chat_id);
CREATE INDEX documents_message_id_idx ON public.documents USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX documents_origin_idx ON public.documents USING hash (origin);
CREATE INDEX documents_person_id_idx ON public.documents USING btree (person_id) WHERE (person_id IS NOT NULL);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX idx_store_expires_at ON public.store USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX last_heard_sent_at_idx ON public.last_heard USING btree (sent_at);
CREATE INDEX memories_chat_id_command_id_idx ON public.memories USING btree (chat_id, command_id) WHERE (command_id IS NOT NULL);
CREATE INDEX memories_embedder_id_idx ON public.memories USING btree (embedder_id);
CREATE INDEX memories_id_idx ON public.memories USING btree (id) WHERE (NOT counted);
CREATE INDEX memories_person_id_idx ON public.memories USING btree (person_id);
CREATE INDEX memories_reconcile_at_idx ON public.memories USING btree (reconcile_at) WHERE (reconcile_at IS NOT NULL);
CREATE INDEX memories_segment_id_idx ON public.memories USING btree (segment_id) WHERE (segment_id IS NOT NULL);
CREATE INDEX memories_superseded_by_idx ON public.memories USING btree (superseded_by) WHERE (superseded_by IS NOT NULL);
CREATE INDEX memories_used_at_idx ON public.memories USING btree (used_at) WHERE ((NOT requested) AND (segment_id IS NULL) AND (reach = 'here'::text) AND (importance <= 2) AND (uses < 3));
CREATE INDEX memory_sources_message_id_idx ON public.memory_sources USING btree (message_id);
CREATE INDEX message_terms_chat_id_author_id_terms_idx ON public.message_terms USING gin (chat_id, author_id, terms) WITH (gin_pending_list_limit='64');
CREATE INDEX message_vectors_author_id_chat_id_message_id_embedder_id_sk_idx ON public.message_vectors USING btree (author_id, chat_id) INCLUDE (message_id, embedder_id, sketch) WHERE (author_id IS NOT NULL);
CREATE INDEX message_vectors_chat_id_author_id_message_id_embedder_id_sk_idx ON public.message_vectors USING btree (chat_id, author_id) INCLUDE (message_id, embedder_id, sketch);
CREATE INDEX message_vectors_embedder_id_idx ON public.message_vectors USING btree (embedder_id);
CREATE UNIQUE INDEX messages_answers_idx ON public.messages USING btree (answers) WHERE (answers IS NOT NULL);
CREATE INDEX messages_author_id_idx ON public.messages USING btree (author_id) WHERE (author_id IS NOT NULL);
CREATE INDEX messages_chat_id_idx ON public.messages USING btree (chat_id) WHERE transient;
CREATE INDEX messages_chat_id_sent_at_turn_id_idx ON public.messages USING btree (chat_id, sent_at, turn, id);
CREATE INDEX messages_chat_id_waiting_since_idx ON public.messages USING btree (chat_id, waiting_since) WHERE (waiting_since IS NOT NULL);
CREATE INDEX messages_reply_to_idx ON public.messages USING btree (reply_to) WHERE (reply_to IS NOT NULL);
CREATE INDEX messages_segment_id_idx ON public.messages USING btree (segment_id) WHERE (segment_id IS NOT NULL);
CREATE INDEX messages_sent_at_idx ON public.messages USING btree (sent_at) WHERE (answers IS NULL);
CREATE INDEX passage_vectors_1_384_hnsw ON public.passage_vectors_1_384 USING hnsw (embedding public.halfvec_ip_ops);
CREATE INDEX passage_vectors_1_384_shelf_idx ON public.passage_vectors_1_384 USING btree (shelf);
CREATE INDEX passage_vectors_1_384_version_id_idx ON public.passage_vectors_1_384 USING btree (version_id);
CREATE INDEX passages_embedder_id_idx ON public.passages USING btree (embedder_id);
CREATE INDEX passages_shelf_version_id_terms_idx ON public.passages USING gin (shelf, version_id, terms) WITH (gin_pending_list_limit='64');
CREATE INDEX passages_version_id_id_idx ON public.passages USING btree (version_id, id);
CREATE INDEX people_link_idx ON public.people USING btree (link) WHERE (link IS NOT NULL);
CREATE INDEX platform_ids_message_id_idx ON public.platform_ids USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE INDEX reply_sources_accounts_idx ON public.reply_sources USING gin (accounts);
CREATE INDEX reply_sources_chat_id_reply_id_idx ON public.reply_sources USING btree (chat_id, reply_id);
CREATE INDEX reply_sources_documents_idx ON public.reply_sources USING gin (documents) WHERE (documents <> '{}'::bigint[]);
CREATE INDEX reply_sources_quoted_idx ON public.reply_sources USING gin (quoted) WHERE (quoted <> '{}'::bigint[]);
CREATE INDEX requests_chat_id_idx ON public.requests USING btree (chat_id);
CREATE INDEX requests_message_id_idx ON public.requests USING btree (message_id);
CREATE INDEX requests_person_id_idx ON public.requests USING btree (person_id);
CREATE INDEX segments_chat_id_last_at_idx ON public.segments USING btree (chat_id, last_at);
CREATE INDEX segments_due_at_idx ON public.segments USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX store_prefix_idx ON public.store USING btree (prefix text_pattern_ops);
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.confirmations
    ADD CONSTRAINT confirmations_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.confirmations
    ADD CONSTRAINT confirmations_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.document_versions
    ADD CONSTRAINT document_versions_document_id_fkey FOREIGN KEY (document_id) REFERENCES public.documents(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.document_versions
    ADD CONSTRAINT document_versions_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.last_heard
    ADD CONSTRAINT last_heard_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_claimant_id_fkey FOREIGN KEY (claimant_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_claimed_in_fkey FOREIGN KEY (claimed_in) REFERENCES public.chats(id);
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_offered_in_fkey FOREIGN KEY (offered_in) REFERENCES public.chats(id);
ALTER TABLE ONLY public.link_offers
    ADD CONSTRAINT link_offers_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_namespace_key_fkey FOREIGN KEY (namespace, key) REFERENCES public.store(prefix, key) ON DELETE CASCADE;
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_segment_id_fkey FOREIGN KEY (segment_id) REFERENCES public.segments(id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_superseded_by_fkey FOREIGN KEY (superseded_by) REFERENCES public.memories(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.memory_sources
    ADD CONSTRAINT memory_sources_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES public.memories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memory_sources
    ADD CONSTRAINT memory_sources_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.message_terms
    ADD CONSTRAINT message_terms_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.message_vectors
    ADD CONSTRAINT message_vectors_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_answers_fkey FOREIGN KEY (answers) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_author_id_fkey FOREIGN KEY (author_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_reply_to_fkey FOREIGN KEY (reply_to) REFERENCES public.messages(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_segment_id_fkey FOREIGN KEY (segment_id) REFERENCES public.segments(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.passage_vectors_1_384
    ADD CONSTRAINT passage_vectors_1_384_passage_id_fkey FOREIGN KEY (passage_id) REFERENCES public.passages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_version_id_fkey FOREIGN KEY (version_id) REFERENCES public.document_versions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.platform_ids
    ADD CONSTRAINT platform_ids_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.platform_ids
    ADD CONSTRAINT platform_ids_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
ALTER TABLE ONLY public.reply_sources
    ADD CONSTRAINT reply_sources_reply_id_fkey FOREIGN KEY (reply_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_chat_id_fkey FOREIGN KEY (chat_id) REFERENCES public.chats(id);
ALTER TABLE ONLY public.token_use
    ADD CONSTRAINT token_use_person_id_fkey FOREIGN KEY (person_id) REFERENCES public.people(id);
