// The shapes that the scripts share. Those that the server sends are described under /docs.

type Span = [number, number];
type State = "waiting" | "machine" | "draft" | "accepted";
/** A template's elements, by their `data-part`. */
type Parts = Record<string, any>;

interface LanguagePair {
  source: string;
  target: string;
}

interface Server {
  settings: {
    keyRequired: boolean;
    fileLimit: number;
    supportedFilesFormat: string[];
    tableFormats: string[];
    binaryFormats: string[];
    language: Record<"source" | "target", { code: string }>;
  };
  languages: { code: string; name: string; targets: string[] }[];
}

interface Summary extends LanguagePair {
  id: string;
  name: string;
  created: string;
  clock: number;
  segments: number;
  waiting: number;
  accepted: number;
  due: number;
  unjudged: number;
  learning: boolean;
}

interface Overview {
  documents: Summary[];
  memories: (LanguagePair & { corrections: number })[];
  terms: (LanguagePair & { id: number; original: string; translation: string })[];
}

interface Segment {
  key: string;
  source: string;
  tags: { hint: string; text: string }[];
  note: string;
  translation: string | null;
  syntax: string | null;
  count: number | null;
}

interface Findings {
  flags: string[];
  risk: number;
  match: number;
  quality: number | null;
  omitted?: Span[];
  changed_in_source?: Span[];
  suspect?: Span[];
  unsupported?: Span[];
  changed_in_target?: Span[];
}

interface Entry {
  number: number;
  segment: Segment;
  text: string;
  state: State;
  version: number;
  clock: number;
  findings: Findings;
  dismissed: string[];
  placeholders: string[];
  problem: string | null;
}

/** What an edit begins from: a stored version, and the edits since that the user has seen. */
interface Basis {
  version: number;
  seen: Record<string, number>;
  /** Given to go on with one's own run of edits. Without it a new run begins. */
  writer?: string;
}

/** A segment as the user should see it: the stored entry, with what the outbox holds on top. */
interface Shown extends Entry {
  basis: Basis;
  conflict: boolean;
}

interface Place {
  document: string;
  number: number;
}

interface Change extends Place {
  text: string;
  accept?: boolean;
  revert?: boolean;
}

interface TextEdit extends Change, Required<Basis> {}

interface FlagEdit extends Place {
  writer: string;
  seen: Record<string, number>;
  flag: string;
  dismissed: boolean;
}

type Edit = TextEdit | FlagEdit;

interface Column {
  letter: string;
  heading: string;
  samples: string[];
}
