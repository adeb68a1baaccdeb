export { chooseDevice } from './choose-device.ts';
export { openDevice } from './device.ts';
export { classify, predictWalks } from './prediction.ts';
export { pretrained, Pretrainer } from './pretrainer.ts';
export { PolicyTrainer } from './trainer.ts';
