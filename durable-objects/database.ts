import { DurableObject } from "cloudflare:workers";
import type { Row, Statement } from "../core/storage/port.ts";

/** The embedded back end: one SQLite database behind the storage port. */
export class Database extends DurableObject {
  exec(statements: Statement[]): Row[][] {
    const { storage } = this.ctx;
    return storage.transactionSync(() =>
      statements.map(({ sql, params }) => [...storage.sql.exec(sql, ...params).raw()] as Row[]),
    );
  }
}
