import * as v from 'valibot';

const address = v.object({ cluster: v.string(), jobId: v.string() });

/** What the user has set on a launch's page. The page keeps it, also over a reload. */
export const viewSchema = v.object({
  /** The page's own launch, and those that it is compared with. */
  launches: v.tupleWithRest([address], address),
  filter: v.optional(v.string(), ''),
  order: v.optional(v.object({ column: v.string(), isDescending: v.boolean() })),
  /** The keys of rows. */
  chosen: v.optional(v.array(v.string()), []),
  /** Names. Each is guessed until the user chooses it. */
  metric: v.optional(v.string()),
  parameter: v.optional(v.string()),
  goals: v.optional(v.array(v.tuple([v.string(), v.picklist(['lowest', 'highest', ''])])), []),
  /** In pixels. */
  width: v.optional(v.number(), 900),
});

export type View = v.InferOutput<typeof viewSchema>;

/** From media/results.js. An action is for `keys`, or else for the selected rows. */
export const messageSchema = v.object({
  view: v.optional(viewSchema),
  action: v.optional(v.string()),
  keys: v.optional(v.array(v.string())),
});
