#!/usr/bin/env node
import '../dist/esm/mcp/main.js';
