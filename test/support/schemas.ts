import * as v from 'valibot';

/** A valibot schema, with the parts that its kind may have. */
interface Schema extends v.GenericSchema {
  readonly wrapped?: Schema;
  readonly item?: Schema;
  readonly entries?: Record<string, Schema>;
  readonly items?: readonly Schema[];
  readonly options?: readonly unknown[];
}

/** The paths of a schema's optional fields that none of the values fills. */
export function unfilledFields(schema: Schema, values: readonly unknown[], path = ''): string[] {
  const given = values.filter((value) => value !== undefined && value !== null);
  if (schema.type === 'optional' && given.length === 0) return [path];
  if (schema.wrapped) return unfilledFields(schema.wrapped, given, path);
  if (schema.item) return unfilledFields(schema.item, given.flat(), path);
  if (['variant', 'union'].includes(schema.type)) {
    return (schema.options as Schema[]).flatMap((option) => {
      const fitting = given.filter((value) => v.is(option, value));
      return unfilledFields(option, fitting, path);
    });
  }
  return Object.entries(schema.entries ?? schema.items ?? {}).flatMap(([key, part]) => {
    const fields = given.map((value) => (value as Record<string, unknown>)[key]);
    return unfilledFields(part, fields, `${path}.${key}`);
  });
}
