CREATE TABLE `group_members` (
	`workspace_id` text NOT NULL,
	`group_id` text NOT NULL,
	`user_id` text NOT NULL,
	`source` text NOT NULL,
	PRIMARY KEY(`user_id`, `group_id`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`group_id`) REFERENCES `groups`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `group_members_group` ON `group_members` (`group_id`);--> statement-breakpoint
CREATE TABLE `groups` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`grants` text NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `groups_name` ON `groups` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `keys` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`user_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`scope` text NOT NULL,
	`digest` text NOT NULL,
	`prefix` text NOT NULL,
	`grants` text,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`revoked_at` integer,
	`last_used_at` integer,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `keys_digest_unique` ON `keys` (`digest`);--> statement-breakpoint
CREATE INDEX `keys_workspace` ON `keys` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `keys_user` ON `keys` (`user_id`,`id`);--> statement-breakpoint
CREATE TABLE `preferences` (
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`value` text NOT NULL,
	PRIMARY KEY(`workspace_id`, `name`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `users` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`email` text,
	`name` text,
	`role` text NOT NULL,
	`grants` text NOT NULL,
	`created_at` integer NOT NULL,
	`invited_at` integer,
	`signed_in_at` integer,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `users_email` ON `users` (`email`,`workspace_id`);--> statement-breakpoint
CREATE INDEX `users_workspace` ON `users` (`workspace_id`,`id`);--> statement-breakpoint
CREATE TABLE `workspaces` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`access_version` integer DEFAULT 0 NOT NULL,
	`directory_version` integer DEFAULT 0 NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `workspaces_name_unique` ON `workspaces` (`name`);--> statement-breakpoint
CREATE TABLE `agent_events` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`type` text NOT NULL,
	`depth` integer NOT NULL,
	`created_at` integer NOT NULL,
	`payload` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agent_events_agent` ON `agent_events` (`agent_id`,`created_at`);--> statement-breakpoint
CREATE INDEX `agent_events_age` ON `agent_events` (`created_at`);--> statement-breakpoint
CREATE TABLE `event_deliveries` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`source_id` text NOT NULL,
	`event_id` text NOT NULL,
	`subscription_id` text NOT NULL,
	`emitted_at` integer NOT NULL,
	`due_at` integer,
	`execution_id` text,
	`skipped` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`event_id`) REFERENCES `agent_events`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `event_deliveries_event` ON `event_deliveries` (`event_id`);--> statement-breakpoint
CREATE INDEX `event_deliveries_pair` ON `event_deliveries` (`agent_id`,`source_id`,`emitted_at`);--> statement-breakpoint
CREATE INDEX `event_deliveries_due` ON `event_deliveries` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `event_subscriptions` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`source_id` text NOT NULL,
	`event_type` text NOT NULL,
	`enabled` integer NOT NULL,
	`requester_id` text NOT NULL,
	`askers` text DEFAULT '[]' NOT NULL,
	`origin` text NOT NULL,
	`model` text,
	`timeout_seconds` integer,
	`allowed_tools` text,
	`allowed` text,
	`created_at` integer NOT NULL,
	`target_message` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`source_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `event_subscriptions_match` ON `event_subscriptions` (`source_id`,`event_type`,`agent_id`);--> statement-breakpoint
CREATE INDEX `event_subscriptions_agent` ON `event_subscriptions` (`agent_id`);--> statement-breakpoint
CREATE TABLE `agent_keys` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`kind` text NOT NULL,
	`digest` text NOT NULL,
	`prefix` text NOT NULL,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`last_used_at` integer,
	`trades` integer DEFAULT 0 NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `agent_keys_digest_unique` ON `agent_keys` (`digest`);--> statement-breakpoint
CREATE UNIQUE INDEX `agent_keys_kind` ON `agent_keys` (`agent_id`,`kind`);--> statement-breakpoint
CREATE TABLE `agent_permissions` (
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`target_id` text NOT NULL,
	PRIMARY KEY(`agent_id`, `target_id`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`target_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agent_permissions_target` ON `agent_permissions` (`target_id`);--> statement-breakpoint
CREATE TABLE `agent_shares` (
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`email` text NOT NULL,
	`created_at` integer NOT NULL,
	PRIMARY KEY(`agent_id`, `email`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agent_shares_email` ON `agent_shares` (`email`);--> statement-breakpoint
CREATE TABLE `agents` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`owner_id` text,
	`parent_id` text,
	`system` integer DEFAULT false NOT NULL,
	`description` text,
	`instructions` text NOT NULL,
	`grants` text NOT NULL,
	`ceiling` text NOT NULL,
	`runtime` text,
	`status` text DEFAULT 'running' NOT NULL,
	`autonomy` integer DEFAULT true NOT NULL,
	`max_parallel` integer DEFAULT 3 NOT NULL,
	`timeout_seconds` integer DEFAULT 3600 NOT NULL,
	`max_steps` integer DEFAULT 50 NOT NULL,
	`max_cost_usd` real,
	`mcp_exposed` integer DEFAULT false NOT NULL,
	`connector` integer DEFAULT false NOT NULL,
	`playbooks` text,
	`expires_at` integer,
	`max_executions` integer,
	`created_at` integer NOT NULL,
	`deleted_at` integer,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`owner_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE set null
);
--> statement-breakpoint
CREATE UNIQUE INDEX `agents_name` ON `agents` (`workspace_id`,`name`) WHERE deleted_at is null;--> statement-breakpoint
CREATE INDEX `agents_owner` ON `agents` (`owner_id`);--> statement-breakpoint
CREATE UNIQUE INDEX `agents_system` ON `agents` (`workspace_id`) WHERE system = 1;--> statement-breakpoint
CREATE INDEX `agents_deleted` ON `agents` (`deleted_at`) WHERE deleted_at is not null;--> statement-breakpoint
CREATE INDEX `agents_ephemeral` ON `agents` (`expires_at`) WHERE expires_at is not null;--> statement-breakpoint
CREATE TABLE `blob_chunks` (
	`workspace_id` text NOT NULL,
	`blob_id` text NOT NULL,
	`start` integer NOT NULL,
	`base64` text NOT NULL,
	PRIMARY KEY(`blob_id`, `start`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`blob_id`) REFERENCES `blobs`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `blobs` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`size` integer NOT NULL,
	`place` text NOT NULL,
	`checked_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `blobs_checked` ON `blobs` (`checked_at`);--> statement-breakpoint
CREATE TABLE `connection_flows` (
	`digest` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`user_id` text NOT NULL,
	`sealed` text NOT NULL,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `connection_flows_user` ON `connection_flows` (`user_id`);--> statement-breakpoint
CREATE TABLE `connections` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`server_id` text NOT NULL,
	`user_id` text,
	`origin` text NOT NULL,
	`status` text NOT NULL,
	`reason` text,
	`sealed` text,
	`edition` text NOT NULL,
	`issued_at` integer NOT NULL,
	`renew_at` integer,
	`expires_at` integer,
	`scope` text,
	`wanted_scope` text,
	`connected_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `connections_workspace` ON `connections` (`workspace_id`,`user_id`);--> statement-breakpoint
CREATE INDEX `connections_server` ON `connections` (`server_id`);--> statement-breakpoint
CREATE INDEX `connections_user` ON `connections` (`user_id`);--> statement-breakpoint
CREATE TABLE `credential_files` (
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`path` text NOT NULL,
	`sealed` text NOT NULL,
	`size` integer NOT NULL,
	`updated_at` integer NOT NULL,
	PRIMARY KEY(`agent_id`, `path`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `admin_events` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`at` integer NOT NULL,
	`action` text NOT NULL,
	`target` text NOT NULL,
	`details` text,
	`user_id` text NOT NULL,
	`user_name` text NOT NULL,
	`key_id` text,
	`key_name` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `admin_events_workspace` ON `admin_events` (`workspace_id`,`id`);--> statement-breakpoint
CREATE TABLE `execution_log` (
	`execution_id` text NOT NULL,
	`line` integer NOT NULL,
	`workspace_id` text NOT NULL,
	`at` integer NOT NULL,
	`kind` text NOT NULL,
	`text` text NOT NULL,
	PRIMARY KEY(`execution_id`, `line`),
	FOREIGN KEY (`execution_id`) REFERENCES `executions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `executions` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`status` text NOT NULL,
	`trigger` text NOT NULL,
	`source_id` text,
	`task_id` text,
	`requester_id` text,
	`askers` text DEFAULT '[]' NOT NULL,
	`conversation_id` text,
	`lane` text NOT NULL,
	`lane_width` integer NOT NULL,
	`slot` text DEFAULT '' NOT NULL,
	`not_before` integer,
	`depth` integer NOT NULL,
	`origin` text NOT NULL,
	`model` text,
	`timeout_seconds` integer NOT NULL,
	`grants` text,
	`allowed` text,
	`created_at` integer NOT NULL,
	`started_at` integer,
	`completed_at` integer,
	`open` integer DEFAULT true NOT NULL,
	`model_used` text,
	`input_tokens` integer DEFAULT 0 NOT NULL,
	`output_tokens` integer DEFAULT 0 NOT NULL,
	`cost` real,
	`context_used` integer,
	`context_max` integer,
	`error_code` text,
	`error` text,
	`system_prompt` text,
	`message` text NOT NULL,
	`response` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `executions_workspace` ON `executions` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `executions_agent` ON `executions` (`agent_id`,`id`);--> statement-breakpoint
CREATE INDEX `executions_status` ON `executions` (`agent_id`,`status`,`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `executions_source` ON `executions` (`source_id`,`id`) WHERE source_id is not null;--> statement-breakpoint
CREATE INDEX `executions_conversation` ON `executions` (`conversation_id`) WHERE conversation_id is not null;--> statement-breakpoint
CREATE INDEX `executions_age` ON `executions` (`created_at`);--> statement-breakpoint
CREATE INDEX `executions_activity` ON `executions` (`agent_id`,`created_at`,`trigger`,`status`);--> statement-breakpoint
CREATE INDEX `executions_fan_outs` ON `executions` (`workspace_id`,`source_id`) WHERE task_id is not null;--> statement-breakpoint
CREATE INDEX `executions_open` ON `executions` (`slot`) WHERE open = 1;--> statement-breakpoint
CREATE TABLE `requests` (
	`key` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`fingerprint` text NOT NULL,
	`explicit` integer NOT NULL,
	`work_id` text NOT NULL,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `requests_expiry` ON `requests` (`expires_at`);--> statement-breakpoint
CREATE INDEX `requests_work` ON `requests` (`work_id`);--> statement-breakpoint
CREATE TABLE `agent_files` (
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`path` text NOT NULL,
	`blob_id` text NOT NULL,
	`size` integer NOT NULL,
	`updated_at` integer NOT NULL,
	PRIMARY KEY(`agent_id`, `path`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`blob_id`) REFERENCES `blobs`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `agent_files_blob` ON `agent_files` (`blob_id`);--> statement-breakpoint
CREATE TABLE `git_syncs` (
	`workspace_id` text NOT NULL,
	`agent_id` text PRIMARY KEY NOT NULL,
	`repository` text NOT NULL,
	`url` text NOT NULL,
	`main_branch` text NOT NULL,
	`working_branch` text NOT NULL,
	`shared_token` integer NOT NULL,
	`synced_at` integer NOT NULL,
	`commit_sha` text NOT NULL,
	`failures` integer DEFAULT 0 NOT NULL,
	`error` text,
	`ahead` integer DEFAULT 0 NOT NULL,
	`behind` integer DEFAULT 0 NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `github_tokens` (
	`workspace_id` text NOT NULL,
	`agent_id` text PRIMARY KEY NOT NULL,
	`sealed` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `probes` (
	`id` integer PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`at` integer NOT NULL,
	`latency_ms` integer NOT NULL,
	`error` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `probes_agent` ON `probes` (`agent_id`);--> statement-breakpoint
CREATE INDEX `probes_age` ON `probes` (`at`);--> statement-breakpoint
CREATE TABLE `notifications` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text,
	`requester_id` text NOT NULL,
	`requester_name` text NOT NULL,
	`execution_id` text,
	`created_at` integer NOT NULL,
	`type` text NOT NULL,
	`priority` text NOT NULL,
	`category` text,
	`acknowledged_at` integer,
	`title` text NOT NULL,
	`message` text,
	`metadata` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `notifications_workspace` ON `notifications` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `notifications_sender` ON `notifications` (`workspace_id`,`requester_id`,`created_at`);--> statement-breakpoint
CREATE INDEX `notifications_age` ON `notifications` (`created_at`);--> statement-breakpoint
CREATE TABLE `operator_items` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text,
	`requester_id` text NOT NULL,
	`requester_name` text NOT NULL,
	`execution_id` text,
	`created_at` integer NOT NULL,
	`request_id` text NOT NULL,
	`type` text NOT NULL,
	`status` text NOT NULL,
	`priority` text NOT NULL,
	`addressee` text,
	`expires_at` integer,
	`reaction` text,
	`due_at` integer,
	`responded_by` text,
	`responded_at` integer,
	`acknowledged_at` integer,
	`call_credential` text,
	`call_digest` text,
	`title` text NOT NULL,
	`options` text,
	`response` text,
	`response_text` text,
	`question` text,
	`context` text,
	`proposal` text,
	`call_arguments` text,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `operator_items_request` ON `operator_items` (`workspace_id`,`requester_id`,`request_id`);--> statement-breakpoint
CREATE UNIQUE INDEX `operator_items_call` ON `operator_items` (`workspace_id`,`call_digest`);--> statement-breakpoint
CREATE INDEX `operator_items_status` ON `operator_items` (`workspace_id`,`status`,`id`);--> statement-breakpoint
CREATE INDEX `operator_items_agent` ON `operator_items` (`agent_id`,`status`);--> statement-breakpoint
CREATE INDEX `operator_items_held` ON `operator_items` (`status`) WHERE call_arguments is not null;--> statement-breakpoint
CREATE INDEX `operator_items_due` ON `operator_items` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `loops` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`requester_id` text,
	`current_id` text,
	`stop_requested` integer DEFAULT false NOT NULL,
	`stop_reason` text,
	`created_at` integer NOT NULL,
	`completed_at` integer,
	`rules` text NOT NULL,
	`tally` text NOT NULL,
	`error` text,
	`message` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `loops_workspace` ON `loops` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `loops_agent` ON `loops` (`agent_id`);--> statement-breakpoint
CREATE INDEX `loops_end` ON `loops` (`completed_at`);--> statement-breakpoint
CREATE TABLE `oauth_authorizations` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`user_id` text NOT NULL,
	`client_id` text NOT NULL,
	`client_name` text NOT NULL,
	`redirect_uri` text NOT NULL,
	`code_challenge` text NOT NULL,
	`audience` text NOT NULL,
	`connected_at` integer,
	`last_used_at` integer,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `oauth_authorizations_workspace` ON `oauth_authorizations` (`workspace_id`,`id`);--> statement-breakpoint
CREATE INDEX `oauth_authorizations_user` ON `oauth_authorizations` (`user_id`,`id`);--> statement-breakpoint
CREATE INDEX `oauth_authorizations_client` ON `oauth_authorizations` (`client_id`);--> statement-breakpoint
CREATE INDEX `oauth_authorizations_expiry` ON `oauth_authorizations` (`expires_at`);--> statement-breakpoint
CREATE TABLE `oauth_clients` (
	`id` text PRIMARY KEY NOT NULL,
	`profile` text NOT NULL,
	`secret_digest` text,
	`seen_at` integer NOT NULL,
	`approved_at` integer
);
--> statement-breakpoint
CREATE INDEX `oauth_clients_age` ON `oauth_clients` (`approved_at`,`seen_at`);--> statement-breakpoint
CREATE TABLE `oauth_tokens` (
	`digest` text PRIMARY KEY NOT NULL,
	`authorization_id` text NOT NULL,
	`kind` text NOT NULL,
	`spent_at` integer,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`authorization_id`) REFERENCES `oauth_authorizations`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `oauth_tokens_authorization` ON `oauth_tokens` (`authorization_id`);--> statement-breakpoint
CREATE INDEX `oauth_tokens_expiry` ON `oauth_tokens` (`expires_at`);--> statement-breakpoint
CREATE TABLE `approved_tools` (
	`server_id` text NOT NULL,
	`name` text NOT NULL,
	`version` text NOT NULL,
	`definition` text NOT NULL,
	`approved_at` integer NOT NULL,
	PRIMARY KEY(`server_id`, `name`, `version`)
);
--> statement-breakpoint
CREATE TABLE `tool_changes` (
	`id` text PRIMARY KEY NOT NULL,
	`server_id` text NOT NULL,
	`tool` text NOT NULL,
	`previous` text,
	`version` text,
	`diff` text NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `tool_changes_server` ON `tool_changes` (`server_id`,`id`);--> statement-breakpoint
CREATE INDEX `tool_changes_tool` ON `tool_changes` (`server_id`,`tool`);--> statement-breakpoint
CREATE TABLE `limits` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`enabled` integer NOT NULL,
	`tools` text NOT NULL,
	`callers` text NOT NULL,
	`per` text NOT NULL,
	`period` text NOT NULL,
	`max_calls` integer,
	`max_cost_usd` real,
	`call_cost_usd` real,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `limits_name` ON `limits` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `rules` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`enabled` integer NOT NULL,
	`tools` text NOT NULL,
	`callers` text NOT NULL,
	`effect` text NOT NULL,
	`condition` text,
	`priority` integer NOT NULL,
	`approval_minutes` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `rules_name` ON `rules` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `entries` (
	`server_id` text NOT NULL,
	`holder` text NOT NULL,
	`kind` text NOT NULL,
	`name` text NOT NULL,
	`definition` text NOT NULL,
	`version` text NOT NULL,
	`problem` text,
	PRIMARY KEY(`server_id`, `holder`, `kind`, `name`),
	FOREIGN KEY (`server_id`,`holder`) REFERENCES `listings`(`server_id`,`holder`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `listings` (
	`server_id` text NOT NULL,
	`holder` text NOT NULL,
	`connection_id` text,
	`workspace_id` text NOT NULL,
	`health` text NOT NULL,
	`health_reason` text,
	`checked_at` integer NOT NULL,
	`synced_at` integer,
	`sync_error` text,
	`revision` integer DEFAULT 0 NOT NULL,
	`digest` text,
	`etag` text,
	`bytes` integer DEFAULT 0 NOT NULL,
	`transport` text,
	`protocol_version` text,
	`sessions` integer,
	`capabilities` text,
	`instructions` text,
	`warnings` text,
	PRIMARY KEY(`server_id`, `holder`),
	FOREIGN KEY (`connection_id`) REFERENCES `connections`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `listings_workspace` ON `listings` (`workspace_id`);--> statement-breakpoint
CREATE INDEX `listings_connection` ON `listings` (`connection_id`);--> statement-breakpoint
CREATE TABLE `servers` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`scope` text NOT NULL,
	`url` text NOT NULL,
	`runner_id` text,
	`openapi` text,
	`description` text,
	`enabled` integer NOT NULL,
	`pinned` integer DEFAULT false NOT NULL,
	`credential` text,
	`header_template` text,
	`personal` text,
	`oauth` text,
	`timeout_ms` integer NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`runner_id`) REFERENCES `runners`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `servers_name` ON `servers` (`workspace_id`,`name`);--> statement-breakpoint
CREATE INDEX `servers_scope` ON `servers` (`scope`);--> statement-breakpoint
CREATE INDEX `servers_runner` ON `servers` (`runner_id`);--> statement-breakpoint
CREATE TABLE `tool_settings` (
	`server_id` text NOT NULL,
	`name` text NOT NULL,
	`published_name` text NOT NULL,
	`read_only` integer NOT NULL,
	`alias` text,
	`description` text,
	`hidden` integer DEFAULT false NOT NULL,
	PRIMARY KEY(`server_id`, `name`)
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tool_settings_published` ON `tool_settings` (`server_id`,`published_name`);--> statement-breakpoint
CREATE TABLE `reminders` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`status` text NOT NULL,
	`fire_at` integer NOT NULL,
	`due_at` integer,
	`fingerprint` text NOT NULL,
	`requester_id` text NOT NULL,
	`askers` text DEFAULT '[]' NOT NULL,
	`origin` text NOT NULL,
	`model` text,
	`timeout_seconds` integer,
	`allowed_tools` text,
	`allowed` text,
	`execution_id` text,
	`error` text,
	`created_at` integer NOT NULL,
	`message` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `reminders_agent` ON `reminders` (`agent_id`,`status`,`fire_at`);--> statement-breakpoint
CREATE INDEX `reminders_created` ON `reminders` (`agent_id`,`created_at`);--> statement-breakpoint
CREATE INDEX `reminders_due` ON `reminders` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `resource_links` (
	`workspace_id` text NOT NULL,
	`caller_id` text NOT NULL,
	`uri_digest` text NOT NULL,
	`server_id` text NOT NULL,
	`linked_at` integer NOT NULL,
	PRIMARY KEY(`workspace_id`, `caller_id`, `uri_digest`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `resource_links_age` ON `resource_links` (`workspace_id`,`linked_at`);--> statement-breakpoint
CREATE TABLE `runners` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`digest` text NOT NULL,
	`offer` text,
	`connected_at` integer,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runners_name` ON `runners` (`workspace_id`,`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `runners_digest` ON `runners` (`digest`);--> statement-breakpoint
CREATE TABLE `schedule_deliveries` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`email` text NOT NULL,
	`schedule_name` text NOT NULL,
	`created_at` integer NOT NULL,
	`text` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `schedule_deliveries_recipient` ON `schedule_deliveries` (`agent_id`,`email`,`id`);--> statement-breakpoint
CREATE TABLE `schedule_runs` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`schedule_id` text NOT NULL,
	`attempt` integer NOT NULL,
	`retry_of` text,
	`followed` integer DEFAULT false NOT NULL,
	`due_at` integer,
	`business_status` text,
	`validation_id` text,
	FOREIGN KEY (`id`) REFERENCES `executions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`schedule_id`) REFERENCES `schedules`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `schedule_runs_schedule` ON `schedule_runs` (`schedule_id`);--> statement-breakpoint
CREATE INDEX `schedule_runs_validation` ON `schedule_runs` (`validation_id`);--> statement-breakpoint
CREATE INDEX `schedule_runs_due` ON `schedule_runs` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `schedules` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`cron_expression` text NOT NULL,
	`timezone` text NOT NULL,
	`due_at` integer,
	`last_run_at` integer,
	`requester_id` text NOT NULL,
	`askers` text DEFAULT '[]' NOT NULL,
	`origin` text NOT NULL,
	`model` text,
	`timeout_seconds` integer,
	`allowed_tools` text,
	`allowed` text,
	`max_retries` integer NOT NULL,
	`retry_delay_seconds` integer NOT NULL,
	`validation_enabled` integer NOT NULL,
	`validation_prompt` text,
	`validation_timeout_seconds` integer NOT NULL,
	`deliver_to` text,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL,
	`message` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `schedules_agent` ON `schedules` (`agent_id`,`id`);--> statement-breakpoint
CREATE INDEX `schedules_due` ON `schedules` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `browser_sessions` (
	`digest` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`user_id` text NOT NULL,
	`method` text NOT NULL,
	`email` text,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `browser_sessions_user` ON `browser_sessions` (`user_id`);--> statement-breakpoint
CREATE INDEX `browser_sessions_expiry` ON `browser_sessions` (`expires_at`);--> statement-breakpoint
CREATE TABLE `agent_skills` (
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`traits` text NOT NULL,
	`blob_id` text NOT NULL,
	`file_count` integer NOT NULL,
	`size` integer NOT NULL,
	`version` text NOT NULL,
	`agent_id` text NOT NULL,
	`own` integer NOT NULL,
	`assigned_by` text NOT NULL,
	`assigned_at` integer NOT NULL,
	PRIMARY KEY(`agent_id`, `name`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`blob_id`) REFERENCES `blobs`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agent_skills_name` ON `agent_skills` (`workspace_id`,`name`);--> statement-breakpoint
CREATE INDEX `agent_skills_blob` ON `agent_skills` (`blob_id`);--> statement-breakpoint
CREATE TABLE `skill_sources` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`repository` text NOT NULL,
	`branch` text,
	`tag` text,
	`credential` text,
	`priority` integer NOT NULL,
	`enabled` integer NOT NULL,
	`commit_sha` text,
	`synced_at` integer,
	`error` text,
	`warnings` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `skill_sources_name` ON `skill_sources` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `skills` (
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`traits` text NOT NULL,
	`blob_id` text NOT NULL,
	`file_count` integer NOT NULL,
	`size` integer NOT NULL,
	`version` text NOT NULL,
	`source_id` text,
	`path` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`blob_id`) REFERENCES `blobs`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`source_id`) REFERENCES `skill_sources`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `skills_source` ON `skills` (`source_id`,`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `skills_uploaded` ON `skills` (`workspace_id`,`name`) WHERE source_id is null;--> statement-breakpoint
CREATE INDEX `skills_name` ON `skills` (`workspace_id`,`name`);--> statement-breakpoint
CREATE INDEX `skills_blob` ON `skills` (`blob_id`);--> statement-breakpoint
CREATE TABLE `claude_subscriptions` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`type` text,
	`rate_limit_tier` text,
	`registered_by` text NOT NULL,
	`sealed` text NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `claude_subscriptions_name` ON `claude_subscriptions` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `subscribed_agents` (
	`workspace_id` text NOT NULL,
	`agent_id` text PRIMARY KEY NOT NULL,
	`subscription_id` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`subscription_id`) REFERENCES `claude_subscriptions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `subscribed_agents_subscription` ON `subscribed_agents` (`subscription_id`);--> statement-breakpoint
CREATE TABLE `system_members` (
	`workspace_id` text NOT NULL,
	`agent_id` text PRIMARY KEY NOT NULL,
	`system_id` text NOT NULL,
	`short_name` text NOT NULL,
	`deployed` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`system_id`) REFERENCES `systems`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `system_members_name` ON `system_members` (`system_id`,`short_name`);--> statement-breakpoint
CREATE TABLE `systems` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`prompt` text,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `systems_name` ON `systems` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `agent_tags` (
	`workspace_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`tag` text NOT NULL,
	PRIMARY KEY(`agent_id`, `tag`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agent_tags_tag` ON `agent_tags` (`workspace_id`,`tag`);--> statement-breakpoint
CREATE TABLE `agent_templates` (
	`workspace_id` text NOT NULL,
	`agent_id` text PRIMARY KEY NOT NULL,
	`template` text NOT NULL,
	`credential` text,
	`card` text NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `credentials` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`type` text NOT NULL,
	`field_names` text NOT NULL,
	`unfilled` text DEFAULT '[]' NOT NULL,
	`sealed` text NOT NULL,
	`origin` text,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `credentials_name` ON `credentials` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `webhook_deliveries` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`webhook_id` text NOT NULL,
	`news` text NOT NULL,
	`attempts` integer NOT NULL,
	`delivered_at` integer,
	`result` text,
	`due_at` integer,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`webhook_id`) REFERENCES `webhooks`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `webhook_deliveries_webhook` ON `webhook_deliveries` (`webhook_id`,`id`);--> statement-breakpoint
CREATE INDEX `webhook_deliveries_due` ON `webhook_deliveries` (`workspace_id`,`due_at`) WHERE due_at is not null;--> statement-breakpoint
CREATE TABLE `webhooks` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`name` text NOT NULL,
	`host` text NOT NULL,
	`sealed` text NOT NULL,
	`events` text NOT NULL,
	`enabled` integer NOT NULL,
	`origin` text NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `webhooks_name` ON `webhooks` (`workspace_id`,`name`);--> statement-breakpoint
CREATE TABLE `evidence` (
	`id` text PRIMARY KEY NOT NULL,
	`workspace_id` text NOT NULL,
	`execution_id` text NOT NULL,
	`blob_id` text NOT NULL,
	`caption` text,
	`media_type` text NOT NULL,
	`size` integer NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`execution_id`) REFERENCES `executions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`blob_id`) REFERENCES `blobs`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `evidence_execution` ON `evidence` (`execution_id`,`id`);--> statement-breakpoint
CREATE INDEX `evidence_blob` ON `evidence` (`blob_id`);--> statement-breakpoint
CREATE TABLE `workplaces` (
	`workspace_id` text NOT NULL,
	`execution_id` text NOT NULL,
	`ability` text NOT NULL,
	`runner_id` text NOT NULL,
	PRIMARY KEY(`execution_id`, `ability`),
	FOREIGN KEY (`workspace_id`) REFERENCES `workspaces`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`execution_id`) REFERENCES `executions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`runner_id`) REFERENCES `runners`(`id`) ON UPDATE no action ON DELETE cascade
);
