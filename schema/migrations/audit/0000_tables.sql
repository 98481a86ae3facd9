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
	`client` text,
	`arguments_json` text NOT NULL,
	`result_summary` text,
	`error_message` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `calls_id_unique` ON `calls` (`id`);--> statement-breakpoint
CREATE INDEX `calls_workspace` ON `calls` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `calls_user` ON `calls` (`user_id`,`id`);--> statement-breakpoint
CREATE INDEX `calls_key` ON `calls` (`key_id`,`id`);--> statement-breakpoint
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
