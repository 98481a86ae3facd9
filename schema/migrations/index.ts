import auditTables from "./audit/0000_tables.sql";
import indexedReads from "./audit/0001_indexed-reads.sql";
import mainTables from "./main/0000_tables.sql";
import operator from "./main/0001_operator.sql";
import boardAndChannels from "./main/0002_board-and-channels.sql";
import tallies from "./main/0003_tallies.sql";

export interface Migration {
  name: string;
  sql: string;
}

/** Append only. `npm run migration:main` and `npm run migration:audit` write the next file from the tables. */
export const MIGRATIONS: Record<"main" | "audit", Migration[]> = {
  main: [
    { name: "main/0000_tables", sql: mainTables },
    { name: "main/0001_operator", sql: operator },
    { name: "main/0002_board-and-channels", sql: boardAndChannels },
    { name: "main/0003_tallies", sql: tallies },
  ],
  audit: [
    { name: "audit/0000_tables", sql: auditTables },
    { name: "audit/0001_indexed-reads", sql: indexedReads },
  ],
};
