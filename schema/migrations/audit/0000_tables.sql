CREATE TABLE `calls` (
	`position` integer PRIMARY KEY NOT NULL,
	`size` integer NOT NULL,
	`id` text NOT NULL,
	`workspace_id` text NOT NULL,
	`outcome` text NOT NULL,
	`called_at` integer NOT NULL,
	`overdue_at` integer NOT NULL,
	`duration_ms` integer,
	`server_id` text,
	`server_name` text,
	`method` text NOT NULL,
	`tool_name` text NOT NULL,
	`user_id` text NOT NULL,
	`user_name` text NOT NULL,
	`key_id` text,
	`key_name` text,
	`agent_id` text,
	`agent_name` text,
	`execution_id` text,
	`client` text,
	`arguments_json` text NOT NULL,
	`result_summary` text,
	`error_message` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `calls_id_unique` ON `calls` (`id`);--> statement-breakpoint
CREATE INDEX `calls_workspace` ON `calls` (`workspace_id`,`id`);--> statement-breakpoint
CREATE TABLE `rollups` (
	`span` integer NOT NULL,
	`start` integer NOT NULL,
	`workspace_id` text NOT NULL,
	`server_name` text NOT NULL,
	`tool_name` text NOT NULL,
	`outcome` text NOT NULL,
	`calls` integer NOT NULL,
	`total_ms` integer NOT NULL,
	`max_ms` integer NOT NULL,
	`first_id` text NOT NULL,
	`last_id` text NOT NULL,
	PRIMARY KEY(`span`, `start`, `workspace_id`, `server_name`, `tool_name`, `outcome`)
);
--> statement-breakpoint
CREATE TABLE `sightings` (
	`start` integer NOT NULL,
	`workspace_id` text NOT NULL,
	`user_id` text NOT NULL,
	`key_id` text NOT NULL,
	`first_id` text NOT NULL,
	`last_id` text NOT NULL,
	PRIMARY KEY(`start`, `workspace_id`, `user_id`, `key_id`)
);
--> statement-breakpoint
CREATE TABLE `watermark` (
	`id` integer PRIMARY KEY NOT NULL,
	`position` integer NOT NULL
);
--> statement-breakpoint
CREATE VIEW `all_rollups` AS select * from rollups union all select * from recent_rollups;--> statement-breakpoint
CREATE VIEW `all_sightings` AS select * from sightings union all select * from recent_sightings;--> statement-breakpoint
CREATE VIEW `recent_rollups` AS select span, hour / span * span as start, workspace_id, server as server_name, tool as tool_name, outcome,
    calls, total_ms, max_ms, first_id, last_id
  from (
    select called_at / 3600000 * 3600000 as hour, workspace_id, coalesce(server_name, '') as server,
      iif(server_name is null or substr(method, 1, 10) = 'resources/', '', tool_name) as tool, outcome,
      count(*) as calls, coalesce(sum(duration_ms), 0) as total_ms, coalesce(max(duration_ms), 0) as max_ms,
      min(id) as first_id, max(id) as last_id
    from calls where position > (select coalesce(max(position), 0) from watermark) group by 1, 4, 3, 2, 5
  ) cross join (select 3600000 as span union all select 86400000);--> statement-breakpoint
CREATE VIEW `recent_sightings` AS select called_at / 86400000 * 86400000 as start, workspace_id, user_id, coalesce(key_id, '') as key_id,
    min(id) as first_id, max(id) as last_id
  from calls where position > (select coalesce(max(position), 0) from watermark) group by 1, 4, 3, 2;