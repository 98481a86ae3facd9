INSERT INTO `workspaces` (`id`, `name`, `created_at`) VALUES ('default', 'default', unixepoch() * 1000);
--> statement-breakpoint
INSERT INTO `users` (`id`, `workspace_id`, `name`, `role`, `grants`, `created_at`)
VALUES ('first-admin', 'default', 'First admin', 'owner', '[]', unixepoch() * 1000);
