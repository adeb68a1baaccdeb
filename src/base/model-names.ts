/** The Hub's names of the models that presets and defaults use. */
export const SMOLLM2_135M = 'HuggingFaceTB/SmolLM2-135M-Instruct';
export const SMOLLM2_360M = 'HuggingFaceTB/SmolLM2-360M-Instruct';
export const SMOLVLM_256M = 'HuggingFaceTB/SmolVLM-256M-Instruct';
