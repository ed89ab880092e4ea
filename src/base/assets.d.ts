/** Remote scripts are bundled as text. */
declare module '*.sh' {
  const source: string;
  export default source;
}

declare module '*.py' {
  const source: string;
  export default source;
}

/** Built-in site profiles are parsed at build time, so that activation needs no YAML parser. */
declare module '*.yaml' {
  const data: unknown;
  export default data;
}
