export const MARKETS = { CN: "A股", HK: "港股", US: "美股" };

export type Market = keyof typeof MARKETS;
