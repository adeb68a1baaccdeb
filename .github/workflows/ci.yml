# What needs only the repository. .ci/run adds the tests that need ../shared, which is not published.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # A software adapter for the tests of the shaders.
      - run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers
      - run: npm ci
      - run: npm run format:check && npm run typecheck && npm run lint
      - run: npm test
      - run: npm run test:more
      - run: npm run test:install

  python:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        working-directory: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
          cache: pip
      - run: pip install -r requirements.txt
      - run: ruff format --check && ruff check && mypy
