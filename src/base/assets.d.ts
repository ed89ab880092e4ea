/** Remote scripts are bundled as text. */
declare module '*.sh' {
  const source: string;
  export default source;
}

/** So are the built-in site profiles. */
declare module '*.yaml' {
  const source: string;
  export default source;
}
