import { createContext, useContext } from "react";
import type { ChatState } from "../state/state.ts";
import type { Layout } from "./layout.ts";

/** The store's state at the moment of drawing, and the room that each part has. */
export type View = ChatState & { layout: Layout };

export const ViewContext = createContext<View | undefined>(undefined);

export function useChat(): View {
  const view = useContext(ViewContext);
  if (!view) throw new Error("A chat component was drawn outside LiveArea.");
  return view;
}
