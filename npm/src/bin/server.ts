#!/usr/bin/env node
import { launch } from "../launcher";

launch("bridge", "server");
