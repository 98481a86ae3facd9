CREATE TABLE `a2a_tallies` (
	`workspace_id` text NOT NULL,
	`day` integer NOT NULL,
	`total` integer NOT NULL,
	`holder` text NOT NULL,
	`context_id` text NOT NULL,
	`status` text NOT NULL,
	`first_id` text NOT NULL,
	PRIMARY KEY(`holder`, `context_id`, `day`, `status`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `item_tallies` (
	`workspace_id` text NOT NULL,
	`day` integer NOT NULL,
	`total` integer NOT NULL,
	`kind` text NOT NULL,
	`agent_id` text,
	`requester_id` text NOT NULL,
	`addressee` text,
	`call_credential` text,
	`type` text NOT NULL,
	`status` text NOT NULL,
	`priority` text NOT NULL,
	PRIMARY KEY(`workspace_id`, `day`, `kind`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
DROP INDEX `a2a_tasks_holder`;--> statement-breakpoint
ALTER TABLE `a2a_tasks` ADD `status` text DEFAULT 'queued' NOT NULL;--> statement-breakpoint
ALTER TABLE `a2a_tasks` ADD `changed_at` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX `a2a_tasks_status` ON `a2a_tasks` (`holder`,`status`,`id`);--> statement-breakpoint
CREATE INDEX `a2a_tasks_context` ON `a2a_tasks` (`holder`,`context_id`,`status`,`id`);--> statement-breakpoint
CREATE INDEX `a2a_tasks_changed` ON `a2a_tasks` (`holder`,`changed_at`);--> statement-breakpoint
DROP INDEX `operator_items_workspace`;--> statement-breakpoint
ALTER TABLE `operator_items` ADD `kind` text GENERATED ALWAYS AS (json_array(agent_id, requester_id, addressee, call_credential, type, status, priority)) VIRTUAL;--> statement-breakpoint
CREATE INDEX `operator_items_kind` ON `operator_items` (`kind`,`workspace_id`,`created_at`,`id`);--> statement-breakpoint
DROP INDEX `tool_changes_tool`;--> statement-breakpoint
CREATE INDEX `tool_changes_tool` ON `tool_changes` (`server_id`,`tool`,`id`);--> statement-breakpoint
DROP INDEX `reports_workspace`;--> statement-breakpoint
DROP INDEX `reports_agent`;--> statement-breakpoint
DROP INDEX `reports_addressee`;--> statement-breakpoint
CREATE INDEX `reports_workspace` ON `reports` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `reports_agent` ON `reports` (`agent_id`,`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `reports_addressee` ON `reports` (`addressee`,`agent_id`,`workspace_id`,`id`);--> statement-breakpoint
DROP INDEX `rooms_patron`;--> statement-breakpoint
CREATE INDEX `rooms_patron` ON `rooms` (`patron_id`,`id`);--> statement-breakpoint
CREATE INDEX `executions_requester` ON `executions` (`agent_id`,`requester_id`,`workspace_id`,`id`);--> statement-breakpoint
DROP INDEX `notifications_sender`;--> statement-breakpoint
CREATE INDEX `notifications_sender` ON `notifications` (`workspace_id`,`requester_id`,`id`);--> statement-breakpoint
CREATE INDEX `keys_live` ON `keys` (`workspace_id`,`expires_at`) WHERE revoked_at is null;--> statement-breakpoint
CREATE INDEX `executions_source_open` ON `executions` (`source_id`,`workspace_id`) WHERE open = 1 and source_id is not null;--> statement-breakpoint
CREATE INDEX `payments_unsettled` ON `payments` (`workspace_id`,`id`) WHERE status in ('failed', 'unknown');--> statement-breakpoint
INSERT INTO item_tallies (workspace_id, day, total, kind, agent_id, requester_id, addressee, call_credential, type, status, priority)
SELECT workspace_id, iif(daily, created_at / 86400000, -1) AS day, count(*), kind, agent_id, requester_id, addressee, call_credential, type, status, priority
FROM operator_items, (SELECT 0 AS daily UNION ALL SELECT 1) GROUP BY workspace_id, day, kind;--> statement-breakpoint
CREATE TRIGGER `item_made` AFTER INSERT ON operator_items BEGIN
	INSERT INTO item_tallies (workspace_id, day, total, kind, agent_id, requester_id, addressee, call_credential, type, status, priority)
	SELECT new.workspace_id, day, 1, new.kind, new.agent_id, new.requester_id, new.addressee, new.call_credential, new.type, new.status, new.priority
	FROM (SELECT -1 AS day UNION ALL SELECT new.created_at / 86400000) WHERE true
	ON CONFLICT (workspace_id, day, kind) DO UPDATE SET total = total + 1;
END;--> statement-breakpoint
CREATE TRIGGER `item_changed` AFTER UPDATE ON operator_items WHEN new.kind != old.kind OR new.created_at != old.created_at BEGIN
	UPDATE item_tallies SET total = total - 1 WHERE workspace_id = old.workspace_id AND day IN (-1, old.created_at / 86400000) AND kind = old.kind;
	DELETE FROM item_tallies WHERE workspace_id = old.workspace_id AND day IN (-1, old.created_at / 86400000) AND kind = old.kind AND total = 0;
	INSERT INTO item_tallies (workspace_id, day, total, kind, agent_id, requester_id, addressee, call_credential, type, status, priority)
	SELECT new.workspace_id, day, 1, new.kind, new.agent_id, new.requester_id, new.addressee, new.call_credential, new.type, new.status, new.priority
	FROM (SELECT -1 AS day UNION ALL SELECT new.created_at / 86400000) WHERE true
	ON CONFLICT (workspace_id, day, kind) DO UPDATE SET total = total + 1;
END;--> statement-breakpoint
CREATE TRIGGER `item_deleted` AFTER DELETE ON operator_items BEGIN
	UPDATE item_tallies SET total = total - 1 WHERE workspace_id = old.workspace_id AND day IN (-1, old.created_at / 86400000) AND kind = old.kind;
	DELETE FROM item_tallies WHERE workspace_id = old.workspace_id AND day IN (-1, old.created_at / 86400000) AND kind = old.kind AND total = 0;
END;--> statement-breakpoint
UPDATE a2a_tasks SET (status, changed_at) = (SELECT status, coalesce(completed_at, started_at, created_at) FROM executions WHERE id = a2a_tasks.id);--> statement-breakpoint
INSERT INTO a2a_tallies (workspace_id, day, total, holder, context_id, status, first_id)
SELECT workspace_id, iif(daily, changed_at / 86400000, -1) AS day, count(*), holder, iif(apart, context_id, '') AS context, status, min(id)
FROM a2a_tasks, (SELECT 0 AS daily UNION ALL SELECT 1), (SELECT 0 AS apart UNION ALL SELECT 1) GROUP BY holder, context, day, status;--> statement-breakpoint
CREATE TRIGGER `a2a_task_made` AFTER INSERT ON a2a_tasks BEGIN
	INSERT INTO a2a_tallies (workspace_id, day, total, holder, context_id, status, first_id)
	SELECT new.workspace_id, day, 1, new.holder, context, new.status, new.id
	FROM (SELECT -1 AS day UNION ALL SELECT new.changed_at / 86400000), (SELECT '' AS context UNION ALL SELECT new.context_id) WHERE true
	ON CONFLICT (holder, context_id, day, status) DO UPDATE SET total = total + 1, first_id = min(first_id, new.id);
	UPDATE a2a_tasks SET (status, changed_at) = (SELECT status, coalesce(completed_at, started_at, created_at) FROM executions WHERE id = a2a_tasks.id) WHERE id = new.id;
END;--> statement-breakpoint
CREATE TRIGGER `a2a_task_changed` AFTER UPDATE ON a2a_tasks BEGIN
	UPDATE a2a_tallies SET total = total - 1 WHERE holder = old.holder AND context_id IN ('', old.context_id) AND day IN (-1, old.changed_at / 86400000) AND status = old.status;
	DELETE FROM a2a_tallies WHERE holder = old.holder AND context_id IN ('', old.context_id) AND day IN (-1, old.changed_at / 86400000) AND status = old.status AND total = 0;
	INSERT INTO a2a_tallies (workspace_id, day, total, holder, context_id, status, first_id)
	SELECT new.workspace_id, day, 1, new.holder, context, new.status, new.id
	FROM (SELECT -1 AS day UNION ALL SELECT new.changed_at / 86400000), (SELECT '' AS context UNION ALL SELECT new.context_id) WHERE true
	ON CONFLICT (holder, context_id, day, status) DO UPDATE SET total = total + 1, first_id = min(first_id, new.id);
END;--> statement-breakpoint
CREATE TRIGGER `a2a_task_deleted` AFTER DELETE ON a2a_tasks BEGIN
	UPDATE a2a_tallies SET total = total - 1 WHERE holder = old.holder AND context_id IN ('', old.context_id) AND day IN (-1, old.changed_at / 86400000) AND status = old.status;
	DELETE FROM a2a_tallies WHERE holder = old.holder AND context_id IN ('', old.context_id) AND day IN (-1, old.changed_at / 86400000) AND status = old.status AND total = 0;
END;--> statement-breakpoint
CREATE TRIGGER `a2a_execution_changed` AFTER UPDATE OF status, created_at, started_at, completed_at ON executions WHEN new.`trigger` = 'a2a' BEGIN
	UPDATE a2a_tasks SET (status, changed_at) = (SELECT status, coalesce(completed_at, started_at, created_at) FROM executions WHERE id = a2a_tasks.id) WHERE id = new.id;
END;
