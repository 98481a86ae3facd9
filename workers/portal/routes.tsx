import { Hono } from "hono";
import { readImage } from "../../core/canvas/read.ts";
import { agentsOf, reportsFor } from "../../core/portal/reach.ts";
import { PORTAL_PATH } from "../../core/protocol/paths.ts";
import { findReports, readReport } from "../../core/reports/read.ts";
import { wantedImage } from "../console/canvas/tab.tsx";
import { errorPage } from "../console/error-page.tsx";
import { show } from "../console/handlers.ts";
import { ownFormsOnly } from "../console/render.tsx";
import { downloadOf, pageAt, ReportBody, ReportList } from "../console/reports/parts.tsx";
import { Empty } from "../console/ui/feedback.tsx";
import { Card } from "../console/ui/page.tsx";
import { chatPage, consent, send } from "./chat.tsx";
import { fileList } from "./files.tsx";
import { Frame } from "./frame.tsx";
import { notes } from "./notes.tsx";
import { signIn } from "./sign-in.tsx";
import { homeAt, homeOf, type Portal, type PortalVisit, seatOf, visiting } from "./visitor.ts";

async function agentList(visit: PortalVisit) {
  const agents = await agentsOf(visit.env.platform, visit.var.visitor);
  return (
    <Frame visit={visit} title="Your agents">
      {agents.length === 0 && (
        <Card>
          <Empty icon="group" title="No agent is shared with you">
            Ask an agent's owner to share it with {visit.var.visitor.email}.
          </Empty>
        </Card>
      )}
      <div class="roster">
        {agents.map(({ name, description, workspace }) => (
          <a class="card" href={homeOf(workspace, name)}>
            <h2>{name}</h2>
            <p class="clamp">{description}</p>
            <small>{workspace}</small>
          </a>
        ))}
      </div>
    </Frame>
  );
}

async function reportList(visit: PortalVisit) {
  const seat = await seatOf(visit);
  const { name, description } = seat.agent;
  const page = await findReports(seat.context, { range: reportsFor(seat) }, pageAt(visit));
  return (
    <Frame visit={visit} title={name} lead={description} seat={seat}>
      <ReportList {...page} at={`${homeAt(seat)}/reports`}>
        Those that {name} addresses to you stay here for 90 days.
      </ReportList>
    </Frame>
  );
}

async function visitedReport(visit: PortalVisit) {
  const seat = await seatOf(visit);
  return { seat, report: await readReport(seat.context, visit.req.param("report") ?? "", reportsFor(seat)) };
}

async function reportPage(visit: PortalVisit) {
  const { seat, report } = await visitedReport(visit);
  return (
    <Frame visit={visit} title={report.title} seat={seat}>
      <ReportBody report={report} at={`${homeAt(seat)}/reports`} />
    </Frame>
  );
}

async function image(visit: PortalVisit): Promise<Response> {
  const seat = await seatOf(visit);
  return readImage(seat.context, seat, wantedImage(visit));
}

const agent = new Hono<Portal>()
  .use(visiting)
  .on(["GET", "POST"], "/", show(chatPage))
  .get("/send", show(chatPage))
  .post("/send", send)
  .post("/consent", consent)
  .get("/image", image)
  .get("/files", show(fileList))
  .route("/notes", notes)
  .get("/reports", show(reportList))
  .get("/reports/:report", show(reportPage))
  .get("/reports/:report/download", async (visit) => downloadOf((await visitedReport(visit)).report));

/** The workspace page: all that someone gets who is no member, but has had an agent shared with them. */
export const portal = new Hono<Portal>()
  .basePath(PORTAL_PATH)
  .use(ownFormsOnly)
  .route("/", signIn)
  .get("/", visiting, show(agentList))
  .route("/agents/:workspace/:agent", agent)
  .onError((error, visit) => errorPage(error, visit, <a href={PORTAL_PATH}>Back to your agents</a>));
