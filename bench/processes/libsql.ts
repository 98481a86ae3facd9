// The tests' libSQL server, in a process of its own so that its work does not hold up the load.
import { startLibsql } from "../../test/support/libsql.ts";

await startLibsql(JSON.parse(`${process.argv[2]}`));
