// What the tests of a character's chat and of the playground share.
import type { Locator, Page } from '@playwright/test';
import { chunk, END, type Model, stream } from '../support/model.js';

export const chat = (page: Page): Locator => page.locator('.chat-pane');

/** The lines that have been said, oldest first. */
export const bubbles = (page: Page): Locator => chat(page).locator('.bubble');

export const composer = (page: Page): Locator => page.locator('.chat-pane > .composer textarea');

export async function say(box: Locator, line: string): Promise<void> {
  await box.fill(line);
  await box.press('Enter');
}

/** Has the model send the start of its reply and wait. The answer sends the rest. */
export function holdReply(model: Model, start: string): (rest: string) => void {
  let end: (rest: string) => unknown = () => undefined;
  model.script = (response) => {
    stream(response).write(chunk({ content: start }));
    end = (content) => response.end(chunk({ content }) + END);
  };
  return (rest) => void end(rest);
}
