/** `<present-playground>`: pasted arguments, with their verdict, repairs, violations and drawing. */
import {
  ConnectError,
  ContentService,
  createClient,
  type Finding,
  type Transport,
  type ValidateResponse,
} from '@presentd/sdk/browser';
import { css, html, nothing, type TemplateResult } from 'lit';
import { disclosure, disclosureStyles } from '../transcript/disclosure.js';
import { drawJson } from '../transcript/work.js';
import { define, PresentElement } from '../ui/element.js';
import { icon, icons } from '../ui/icons.js';
import { theme } from '../ui/theme.js';
import { labels } from './labels.js';

const TEXT_KEY = 'presentd.playground';
const TYPING_MS = 200;
/** Longer arguments are far over the contract's limit, and might not fit the tab's storage. */
const MOST_KEPT = 500_000;

const SAMPLE = `{
  "title": "Deliveries this quarter",
  "summary": "Deliveries rose each month, and 96% came on time.",
  "blocks": [
    {
      "type": "metrics",
      "items": [
        { "label": "Deliveries", "value": 4310 },
        { "label": "On time", "value": "96%" }
      ]
    },
    {
      "type": "chart",
      "style": "bar",
      "labels": ["January", "February", "March"],
      "series": [
        { "label": "Deliveries", "values": [1180, 1420, 1710] }
      ]
    }
  ]
}
`;

export class PresentPlayground extends PresentElement {
  static override properties = {
    transport: { attribute: false },
    imageHosts: { attribute: false },
    outcome: { state: true },
  };

  static override styles = [
    theme,
    disclosureStyles,
    css`
      :host {
        display: block;
        flex: 1;
        min-block-size: 0;
        overflow-y: auto;
        container-type: inline-size;
      }
      .panes {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
      }
      .input,
      .output {
        display: flex;
        flex-direction: column;
        gap: 0.75rem;
        padding: 1rem;
      }
      .output {
        position: relative;
        outline-offset: -2px;
      }
      label {
        font-size: 0.8125rem;
      }
      textarea {
        flex: 1;
        min-block-size: 16rem;
        padding: 0.75rem;
        border: 1px solid var(--_border);
        border-radius: var(--_radius);
        background: var(--_surface);
        color: inherit;
        font: 0.8125rem/1.55 var(--_mono);
        resize: none;
        tab-size: 2;
      }
      @container (min-width: 48rem) {
        .panes {
          grid-template-columns: minmax(0, 5fr) minmax(0, 6fr);
          block-size: 100%;
        }
        .output {
          overflow-y: auto;
          padding-inline-end: 1.5rem;
        }
      }
      p {
        margin: 0;
        overflow-wrap: anywhere;
      }
      .verdict {
        display: flex;
        align-items: center;
        gap: 0.375rem;
        font-size: 0.875rem;
        font-weight: 600;
      }
      .verdict svg {
        flex: none;
      }
      .good {
        color: light-dark(#14713d, #5fd08c);
      }
      .bad {
        color: var(--_danger);
      }
      ul {
        margin: 0;
        padding: 0;
        border: 1px solid var(--_border);
        border-radius: var(--_radius);
        font-size: 0.875rem;
        list-style: none;
      }
      li {
        padding: 0.5rem 0.75rem;
      }
      li + li {
        border-block-start: 1px solid var(--_border);
      }
      code {
        margin-inline-end: 0.5rem;
        font: 0.8125rem var(--_mono);
        overflow-wrap: anywhere;
      }
      present-response {
        padding-block-start: 1rem;
        border-block-start: 1px solid var(--_border);
      }
    `,
  ];

  declare transport: Transport;
  declare imageHosts?: string[];
  /** Not set while there is no text. */
  declare private outcome?: ValidateResponse | ConnectError;

  readonly #initial = sessionStorage.getItem(TEXT_KEY) ?? SAMPLE;
  #timer?: ReturnType<typeof setTimeout>;
  #checking?: AbortController;

  override firstUpdated(): void {
    this.#checkIn(0, this.#initial);
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const verdict = this.outcome instanceof ConnectError ? undefined : this.outcome;
    const unlisted = verdict ? verdict.violationCount - verdict.violations.length : 0;
    return html`<div class="panes">
      <div class="input">
        <label class="muted" for="arguments">${words.arguments}</label>
        <textarea id="arguments" dir="ltr" spellcheck="false" autocapitalize="off" .value=${this.#initial}
          @input=${(event: Event) => this.#checkIn(TYPING_MS, (event.target as HTMLTextAreaElement).value)}></textarea>
      </div>
      <section class="output" tabindex="0" aria-label=${words.verdict}>
        <div role="status">${this.#summary()}</div>
        ${this.#findings(words.violations, verdict?.violations)}
        ${unlisted > 0 ? html`<p class="muted">${words.unlisted(unlisted)}</p>` : nothing}
        ${this.#findings(words.repairs, verdict?.repairs)}
        ${verdict ? disclosure(words.toolResult, drawJson(verdict.toolResultJson)) : nothing}
        ${
          verdict?.accepted
            ? html`<present-response .response=${verdict.canonicalJson} .imageHosts=${this.imageHosts}></present-response>`
            : nothing
        }
      </section>
    </div>`;
  }

  #summary(): TemplateResult {
    const words = labels(this.locale);
    const { outcome } = this;
    if (!outcome) return html`<p class="muted">${words.paste}</p>`;
    if (outcome instanceof ConnectError)
      return html`<p class="verdict bad">${outcome.rawMessage}</p>`;
    if (!outcome.accepted) {
      return html`<p class="verdict bad">${icon(icons.close)}${words.refusedWith(outcome.violationCount)}</p>`;
    }
    const { length } = outcome.repairs;
    return html`<p class="verdict good">${icon(icons.check)}${length ? words.acceptedWith(length) : words.accepted}</p>`;
  }

  #findings(label: string, findings: Finding[] = []): TemplateResult | typeof nothing {
    if (findings.length === 0) return nothing;
    const item = ({ path, code, message }: Finding): TemplateResult => html`<li>
      <code>${path || labels(this.locale).wholeText}</code><code class="muted">${code}</code>
      <p dir="auto">${message}</p>
    </li>`;
    return html`<ul aria-label=${label}>${findings.map(item)}</ul>`;
  }

  #checkIn(milliseconds: number, text: string): void {
    clearTimeout(this.#timer);
    this.#checking?.abort();
    this.#timer = setTimeout(() => void this.#check(text), milliseconds);
  }

  async #check(value: string): Promise<void> {
    if (value.length <= MOST_KEPT) sessionStorage.setItem(TEXT_KEY, value);
    const { signal } = (this.#checking = new AbortController());
    const content = createClient(ContentService, this.transport);
    const outcome = value.trim()
      ? await content
          .validate({ content: { case: 'argumentsJson', value } }, { signal })
          .catch(ConnectError.from)
      : undefined;
    if (!signal.aborted) this.outcome = outcome;
  }
}

define('present-playground', PresentPlayground);
