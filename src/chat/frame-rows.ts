/** The rows of the live area at one moment. */
export interface Frame {
  /** What is streaming, running, queued or being asked. */
  above: string[];
  input: string[];
  menu: string[];
  status: string;
  /** Counted from the top of the live area. */
  cursor: { x: number; y: number };
  hasColour: boolean;
  /** False in a window so low that the rule and the status line must give way. */
  isRoomy: boolean;
}
