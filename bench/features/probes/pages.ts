import type { Probe } from "../time.ts";
import type { World } from "../world/build.ts";

/** Every kind of page that links lead to. */
export const pageProbes = ({ pages }: World): Probe[] =>
  pages.map(({ kind }) => ({
    through: "Console",
    name: kind.replace(/\?$/, ""),
    prepare({ pages, owner, objects, first }) {
      const path = pages.find((page) => page.kind === kind)?.path.replace(objects.room_id, first("room_id"));
      if (!path) throw new Error("Only one of the instances has it.");
      return async () => {
        const { status } = await owner.browser.get(path);
        if (status !== 200) throw new Error(`It answered ${status}.`);
      };
    },
  }));
