import { listEvidence } from "../../../core/workplace/evidence.ts";
import { Moment } from "../ui/figures.tsx";
import { Card } from "../ui/page.tsx";
import { ask, useVisit } from "../visit.ts";
import { executionPath } from "./parts.tsx";

/** An execution's screenshots and recordings, if it has any. */
export async function Evidence({ agent_name, execution_id }: { agent_name: string; execution_id: string }) {
  const { evidence } = await ask(useVisit(), listEvidence, { agent_name, execution_id });
  if (evidence.length === 0) return null;
  return (
    <Card title="Evidence">
      <div class="evidence">
        {evidence.map(({ id, caption, media_type, created_at }) => {
          const source = `${executionPath(agent_name, execution_id)}/evidence/${id}`;
          return (
            <figure>
              {media_type.startsWith("video/") ? (
                <video src={source} controls muted preload="metadata" aria-label="Recording" />
              ) : (
                <a href={source}>
                  <img src={source} alt="Screenshot" loading="lazy" />
                </a>
              )}
              <figcaption>
                {caption}
                <small>
                  <Moment at={created_at} />
                </small>
              </figcaption>
            </figure>
          );
        })}
      </div>
    </Card>
  );
}
