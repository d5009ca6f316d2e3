// Moves a process's clock, by libfaketime.
//
// The library keeps two files named after the process's id, which a killed process leaves behind. The `faketime`
// command refuses to start when the system gives it such an id again.
import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, writeFileSync } from 'node:fs';

type Env = Record<string, string | undefined>;

const leftovers = (pid: number | string): string[] => [`/dev/shm/faketime_shm_${pid}`, `/dev/shm/sem.faketime_sem_${pid}`];

/** The variables that start a process with its clock at this moment. */
export function clockAt(moment: string): Record<string, string> {
  // The command would stand between us and the process to kill, so it only says where its library is.
  const locate = `rm -f ${leftovers('$$').join(' ')}; exec faketime -m -f +0 printenv LD_PRELOAD`;
  const LD_PRELOAD = execFileSync('sh', ['-c', locate], { encoding: 'utf8' }).trim();
  const seconds = Math.round((Date.parse(moment) - Date.now()) / 1000);
  return { LD_PRELOAD, FAKETIME: `${seconds < 0 ? '' : '+'}${seconds}`, FAKETIME_DONT_FAKE_MONOTONIC: '1' };
}

/** The variables that start a process whose clock can be put forward while it runs, and the function that does so. */
export function movableClock(file: string): { env: Env; setAhead: (minutes: number) => void } {
  const setAhead = (minutes: number) => {
    writeFileSync(`${file}.next`, `+${minutes}m`);
    renameSync(`${file}.next`, file);
  };
  setAhead(0);
  const env = { ...clockAt(new Date().toISOString()), FAKETIME: undefined, FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: '1' };
  return { env, setAhead };
}

/** Removes what the library kept for a process that has ended. */
export function removeClockFiles(pid: number): void {
  for (const path of leftovers(pid)) rmSync(path, { force: true });
}
