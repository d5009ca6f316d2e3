// Kills a server again and again while workloads run against it, and collects what their audits find.
import type { Client } from '../../support/client.js';
import { clockAt } from '../../support/clock.js';
import { seeded } from '../../support/load.js';
import { type Model, numbered } from '../../support/model.js';
import { RetryingClient } from '../../support/retrying.js';
import type { Server } from '../../support/server.js';
import { sleep } from '../../support/shorthand.js';
import type { Audit, Context, Episode, Workload } from './workload.js';

const LONGEST_LIFE_MS = 700;
/** Each start puts the server's clock this far ahead, so that the dead process's leases are over without a wait. */
const DOWNTIME_S = 25;
/** After this many kills an episode may finish in peace, since a platform's message is answered only for five minutes. */
const MOST_KILLS_AN_EPISODE = 8;

export interface Result {
  workload: string;
  episodes: number;
  /** How many episodes a kill fell into. */
  interrupted: number;
  failed: number;
  faults: string[];
}

/** One workload's episodes, one after another. */
interface Track {
  result: Result;
  episode: Episode;
  killsBeforeEpisode: number;
  passed: Audit[];
}

export class KillRun implements Context {
  readonly client: Client;
  kills = 0;
  private isOver = false;
  private episodes = 0;
  private readonly stops: (() => void)[] = [];

  constructor(
    private readonly server: Server,
    model: Model,
    private readonly seed: number,
  ) {
    this.client = new RetryingClient(server.url, server.token);
    const [reply, random] = [numbered(), seeded(seed + 1)];
    model.script = async (response, request) => {
      // A long run makes more requests than are worth keeping.
      model.requests.length = 0;
      await sleep(random() * 15);
      reply(response, request);
    };
  }

  get now(): number {
    return Math.floor(Date.now() / 1000) + this.kills * DOWNTIME_S;
  }

  atEnd(stop: () => void): void {
    this.stops.push(stop);
  }

  async run(workloads: Record<string, Workload>, kills: number): Promise<Result[]> {
    try {
      const tracks: Track[] = [];
      for (const [workload, prepare] of Object.entries(workloads)) {
        const result = { workload, episodes: 0, interrupted: 0, failed: 0, faults: [] };
        tracks.push({ result, episode: await prepare(this), killsBeforeEpisode: 0, passed: [] });
      }
      const playing = tracks.map((track, index) => this.play(track, seeded(this.seed + 2 + index)));
      await Promise.all([...playing, this.killRepeatedly(tracks, kills)]);

      // Work that was wrongly left pending would run again after this.
      await this.restart();
      await sleep(1000);
      await Promise.all(tracks.map((track) => this.auditAgain(track)));
      return tracks.map(({ result }) => ({ ...result, failed: result.faults.length }));
    } finally {
      this.isOver = true;
      for (const stop of this.stops) stop();
    }
  }

  private async killRepeatedly(tracks: Track[], kills: number): Promise<void> {
    const random = seeded(this.seed);
    const isOverdue = (track: Track) => this.kills - track.killsBeforeEpisode >= MOST_KILLS_AN_EPISODE;
    while (this.kills < kills) {
      while (tracks.some(isOverdue)) await sleep(20);
      await sleep(random() * LONGEST_LIFE_MS);
      await this.restart();
    }
    this.isOver = true;
  }

  private async restart(): Promise<void> {
    this.kills++;
    await this.server.kill();
    await this.server.start(clockAt(new Date(Date.now() + this.kills * DOWNTIME_S * 1000).toISOString()));
  }

  private async play(track: Track, random: () => number): Promise<void> {
    while (!this.isOver) {
      const id = ++this.episodes;
      track.killsBeforeEpisode = this.kills;
      track.result.episodes++;
      try {
        const audit = await track.episode(id, random);
        if (this.kills > track.killsBeforeEpisode) track.result.interrupted++;
        await audit();
        track.passed.push(audit);
      } catch (error) {
        track.result.faults.push(`episode ${id}, after kill ${this.kills}: ${String(error)}`);
      }
    }
  }

  private async auditAgain({ passed, result }: Track): Promise<void> {
    for (const audit of passed) {
      try {
        await audit();
      } catch (error) {
        result.faults.push(`after the last kill: ${String(error)}`);
      }
    }
  }
}
