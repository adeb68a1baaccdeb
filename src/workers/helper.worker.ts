import { help, type HelperSetUp } from '../cpu/helper.ts';

onmessage = ({ data }: MessageEvent<HelperSetUp>) => help(data, () => postMessage('ready'));
