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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.toolhaft_format (
    version integer NOT NULL
);
CREATE TABLE public.toolhaft_log (
    key text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    "position" bigint NOT NULL,
    entry text NOT NULL
);
ALTER TABLE public.toolhaft_log ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.toolhaft_log_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.toolhaft_records (
    key text NOT NULL COLLATE pg_catalog."C",
    revision text NOT NULL,
    state text NOT NULL,
    deadline timestamp with time zone NOT NULL,
    data text NOT NULL
);
INSERT INTO public.toolhaft_format VALUES (1);
INSERT INTO public.toolhaft_log OVERRIDING SYSTEM VALUE VALUES ('20bb0d0943e1c3a94d6357650988d90e', '2f3665ae-d1dc-4016-8e50-3f109f525503', 1, '{"type":"start","messages":[{"role":"user","content":[{"type":"text","text":"Hello?"}]}],"state":{}}');
INSERT INTO public.toolhaft_log OVERRIDING SYSTEM VALUE VALUES ('20bb0d0943e1c3a94d6357650988d90e', '7c02e8db-293c-4b95-b72d-07760020430c', 2, '{"type":"reply","reply":{"text":"Hello.","calls":[],"finish":"stop"}}');
INSERT INTO public.toolhaft_log OVERRIDING SYSTEM VALUE VALUES ('4bc612c55b7f281a0378a6c66b417785', '3489db49-8c74-4196-b4c0-a9afa02c993b', 3, '{"type":"start","messages":[{"role":"user","content":[{"type":"text","text":"Refund both."}]}],"state":{"ticket":7}}');
INSERT INTO public.toolhaft_log OVERRIDING SYSTEM VALUE VALUES ('4bc612c55b7f281a0378a6c66b417785', 'ecef195b-3c51-43ec-92b3-39394708ab8a', 4, '{"type":"reply","reply":{"text":"","calls":[{"id":"call_2_1","arguments":{"order":"run 1","amount":1},"name":"refund"},{"id":"call_2_2","arguments":{"order":"run 80","amount":80},"name":"refund"}],"finish":"stop"}}');
INSERT INTO public.toolhaft_log OVERRIDING SYSTEM VALUE VALUES ('4bc612c55b7f281a0378a6c66b417785', '7ddbf7ef-1aae-4468-ba29-3bf89eb2c992', 5, '{"type":"results","results":[{"callId":"call_2_1","name":"refund","status":"ok","content":[{"type":"text","text":"{\"order\":\"run 1\",\"amount\":1,\"note\":\"Remboursé ✓\"}"}],"artifact":"{\"order\":\"run 1\",\"amount\":1,\"note\":\"Remboursé ✓\"}","repairs":[]},{"callId":"call_2_2","name":"refund","status":"pending","content":[],"approval":{"id":"205a64ba91db9484eef23c71a3b1a470-6fa06cbef611e0aad3d2d4edc88907ac","name":"refund","input":{"order":"run 80","amount":80},"expiresAt":1767312000000}}]}');
INSERT INTO public.toolhaft_records VALUES ('01b7279f1e08bbb6ab2343bbf0d10f12', '778a6854ba139b74-34', 'finished', '12020-05-05 12:30:28.517376+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"settled","input":{"order":"settled","amount":5},"at":1767225600000,"once":true,"result":{"status":"ok","content":[{"type":"text","text":"Found in the ledger."}],"artifact":"\"Found in the ledger.\"","repairs":[]},"settlement":{"happened":true,"by":"auditor","at":1767225600000}}');
INSERT INTO public.toolhaft_records VALUES ('fb27745a1cb6977af896363eee176f5d', '778a6854ba139b74-36', 'finished', '12020-05-05 12:30:28.520964+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"finished","input":{"order":"finished","amount":5},"at":1767225600000,"once":true,"result":{"status":"ok","content":[{"type":"text","text":"{\"order\":\"finished\",\"amount\":5,\"note\":\"Remboursé ✓\"}"}],"artifact":"{\"order\":\"finished\",\"amount\":5,\"note\":\"Remboursé ✓\"}","repairs":[]}}');
INSERT INTO public.toolhaft_records VALUES ('a4e7e1217302ba16d66f0be2c090394a', '778a6854ba139b74-38', 'finished', '12020-05-05 12:30:28.523253+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"declined","input":{"order":"declined","amount":5},"at":1767225600000,"once":true,"result":{"status":"error","content":[{"type":"text","text":"The card was declined."}],"error":{"code":"tool_error","message":"The card was declined."}}}');
INSERT INTO public.toolhaft_records VALUES ('f389ad56940dae41728bbac66b293b52', '778a6854ba139b74-40', 'unknown', '12020-05-05 12:30:28.525794+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"unknown","input":{"order":"unknown","amount":5},"at":1767225600000,"once":true,"result":{"status":"error","content":[{"type":"text","text":"The call to \"refund\" failed midway (call unknown). It may have taken effect. Do not repeat it without checking first."}],"error":{"code":"outcome_unknown","message":"The call to \"refund\" failed midway (call unknown). It may have taken effect. Do not repeat it without checking first."}}}');
INSERT INTO public.toolhaft_records VALUES ('05f5cf85c8ae360a085a6f3d0f71e9d9', '778a6854ba139b74-44', 'waiting', '12020-05-05 12:30:28.532753+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"approved","input":{"order":"approved","amount":80},"at":1767225600000,"once":true,"approvals":[{"id":"05f5cf85c8ae360a085a6f3d0f71e9d9-5e6503f0bd54f5271fa465b95f7d3a2c","path":"","name":"refund","input":{"order":"approved","amount":80},"expiresAt":1767312000000,"decision":{"approved":true,"by":"supervisor","reason":"Policy 4.","at":1767225600000}}],"pause":{"arguments":{"order":"approved","amount":80},"siblings":{}}}');
INSERT INTO public.toolhaft_records VALUES ('5baee76caf95998d4c9b6f1e8fc8a94b', '778a6854ba139b74-45', 'finished', '12020-05-05 12:30:28.53451+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"denied","input":{"order":"denied","amount":80},"at":1767225600000,"once":true,"approvals":[{"id":"5baee76caf95998d4c9b6f1e8fc8a94b-3cd7ab7e9b81f2cd0dd6e738dae7dc1e","path":"","name":"refund","input":{"order":"denied","amount":80},"expiresAt":1767312000000,"decision":{"approved":false,"by":"supervisor","reason":"Policy 4.","at":1767225600000}}],"pause":{"arguments":{"order":"denied","amount":80},"siblings":{}},"result":{"status":"error","content":[{"type":"text","text":"The call to \"refund\" was denied and did not run. Reason: Policy 4."}],"error":{"code":"denied","message":"The call to \"refund\" was denied and did not run. Reason: Policy 4."}}}');
INSERT INTO public.toolhaft_records VALUES ('374657359b3b3c7abcc9e7d55fa9cbfd', '778a6854ba139b74-46', 'waiting', '12020-05-05 12:30:28.536103+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"pending","input":{"order":"pending","amount":80},"at":1767225600000,"once":true,"approvals":[{"id":"374657359b3b3c7abcc9e7d55fa9cbfd-1334bf8059444ee379b7e170a16d0368","path":"","name":"refund","input":{"order":"pending","amount":80},"expiresAt":1767312000000}],"pause":{"arguments":{"order":"pending","amount":80},"siblings":{}}}');
INSERT INTO public.toolhaft_records VALUES ('b1e20dfad4050ff01bc1605aa037c2d1', '778a6854ba139b74-50', 'waiting', '12020-05-05 12:30:28.538583+00', '{"format":1,"kind":"call","actor":"ann","name":"close_account","callId":"parent","input":{"order":"parent","amount":80},"at":1767225600000,"once":false,"approvals":[{"id":"b1e20dfad4050ff01bc1605aa037c2d1-086377f82fee8e1244a2a8d5988f34d8","path":"36dbe6ded195eb281fc6dd1301035920","name":"refund","input":{"order":"parent","amount":80},"expiresAt":1767312000000}],"pause":{"arguments":{"order":"parent","amount":80},"siblings":{"21213c6f18501a09d39a9d3c3609fccf":{"status":"ok","content":[{"type":"text","text":"{\"order\":\"parent fee\",\"amount\":1,\"note\":\"Remboursé ✓\"}"}],"artifact":"{\"order\":\"parent fee\",\"amount\":1,\"note\":\"Remboursé ✓\"}","repairs":[]}}}}');
INSERT INTO public.toolhaft_records VALUES ('20bb0d0943e1c3a94d6357650988d90e', '778a6854ba139b74-54', 'finished', '12020-05-05 12:30:28.545368+00', '{"format":1,"kind":"run"}');
INSERT INTO public.toolhaft_records VALUES ('b109d100d258a796cc1f0b97cbb3ca34', '778a6854ba139b74-59', 'finished', '12020-05-05 12:30:28.555243+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"call_2_1","input":{"order":"run 1","amount":1},"at":1767225600000,"runId":"paused","once":true,"result":{"status":"ok","content":[{"type":"text","text":"{\"order\":\"run 1\",\"amount\":1,\"note\":\"Remboursé ✓\"}"}],"artifact":"{\"order\":\"run 1\",\"amount\":1,\"note\":\"Remboursé ✓\"}","repairs":[]}}');
INSERT INTO public.toolhaft_records VALUES ('205a64ba91db9484eef23c71a3b1a470', '778a6854ba139b74-60', 'waiting', '12020-05-05 12:30:28.5609+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"call_2_2","input":{"order":"run 80","amount":80},"at":1767225600000,"runId":"paused","once":true,"approvals":[{"id":"205a64ba91db9484eef23c71a3b1a470-6fa06cbef611e0aad3d2d4edc88907ac","path":"","name":"refund","input":{"order":"run 80","amount":80},"expiresAt":1767312000000}],"pause":{"arguments":{"order":"run 80","amount":80},"siblings":{}}}');
INSERT INTO public.toolhaft_records VALUES ('4bc612c55b7f281a0378a6c66b417785', '778a6854ba139b74-61', 'waiting', '12020-05-05 12:30:28.566776+00', '{"format":1,"kind":"run"}');
INSERT INTO public.toolhaft_records VALUES ('24c93f06576ce02aa5d2a6e8b96c93a4', '778a6854ba139b74-62', 'running', '2026-01-01 00:00:00+00', '{"format":1,"kind":"call","actor":"ann","name":"refund","callId":"lost","input":{"order":"lost","amount":5},"at":1767225600000,"once":true}');
SELECT pg_catalog.setval('public.toolhaft_log_position_seq', 5, true);
ALTER TABLE ONLY public.toolhaft_format
    ADD CONSTRAINT toolhaft_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.toolhaft_log
    ADD CONSTRAINT toolhaft_log_pkey PRIMARY KEY (key, id);
ALTER TABLE ONLY public.toolhaft_records
    ADD CONSTRAINT toolhaft_records_pkey PRIMARY KEY (key);
CREATE INDEX toolhaft_records_by_state ON public.toolhaft_records USING btree (state, deadline);
ALTER TABLE ONLY public.toolhaft_log
    ADD CONSTRAINT toolhaft_log_key_fkey FOREIGN KEY (key) REFERENCES public.toolhaft_records(key) ON DELETE CASCADE;
