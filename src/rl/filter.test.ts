import { expect, it } from 'vitest';
import { configOf } from '../runs/testing.ts';
import { advanced, NO_DEVIATIONS, recorded, thresholdOf } from './filter.ts';

it('has no threshold for ten batches, and then follows a moving average of the deviations from the sixth on', () => {
  const config = configOf({ std_filter_beta: 0.5 });
  let moving = NO_DEVIATIONS;
  const thresholds = [...Array(5).fill(9), ...Array(5).fill(0.1), 0.2, 0.3].map((deviation, index) => {
    moving = advanced(config, moving, index + 1);
    const threshold = thresholdOf(config, moving);
    moving = recorded(config, moving, index + 1, [deviation - 0.05, NaN, deviation + 0.05]);
    return threshold;
  });
  expect(thresholds).toEqual([...Array(10).fill(undefined), expect.closeTo(0.05, 10), expect.closeTo(0.0505, 10)]);
});
