/** Verifiable RL: a classifier that decides which slot of a case to reveal next. docs/verifiable-rl.md is its manual. */
export type { ByteSource, OutputFile } from '../../base/bytes.ts';
export { InputError } from '../../base/errors.ts';
export type { HostTensor, HostTensors, ModelFiles } from '../../model/types.ts';
export type { Metrics } from '../../tasks/task.ts';
export type { Profile } from './cases.ts';
export { configKeys, resolveConfig, type VerifiableRLConfig } from './config.ts';
export { defaultCurriculum, type Phase } from './curriculum.ts';
export { ConfigError, DataError, NotFittedError } from './errors.ts';
export { bytesOfFiles, fileFromBytes, folderFromBytes } from '../../model/in-memory.ts';
export type { Checkpoint } from './files/saved-model.ts';
export type { Features, Matrix } from './inputs.ts';
export {
  endpointModel,
  LLMActionSupervisor,
  type ChatModel,
  type ChatReply,
  type ChatRequest,
  type EndpointModelOptions,
  type LLMSupervisorOptions,
  type TokenUsage,
} from './llm-supervisor.ts';
export { VerifiableRL, type FitOptions, type ModelOptions, type PretrainOptions } from './model.ts';
export type { Slot, Slots } from './slots.ts';
export type { ActionSupervisor } from './supervisor.ts';
export type { CompareOptions } from './tables/baselines.ts';
export { CLINIC_SLOTS, clinicTable } from './tables/clinic.ts';
export type { Embed } from './tables/encoding.ts';
export { flowOf } from './tables/evaluation.ts';
export type { RunInputs } from './tables/prepare.ts';
export { profileTable } from './tables/profile.ts';
export { readCaseTable, type ReadTable } from './tables/read.ts';
export { TableRun } from './tables/run.ts';
export { resolveSettings, settingKeys, STUDIO_PRESET, type TableSettings } from './tables/settings.ts';
export { defaultSlots, readSlotsFile, slotsFileText } from './tables/slots-file.ts';
export { TableModel, type TableModelOptions } from './tables/table-model.ts';
export type * from './types.ts';
export type { StateDict } from './weights.ts';
