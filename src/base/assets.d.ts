/** Remote scripts are bundled as text. */
declare module '*.sh' {
  const source: string;
  export default source;
}
