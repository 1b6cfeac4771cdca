// Ink stops being interactive when CI is set. We start it only on a terminal, where that would be wrong.
export default false;
