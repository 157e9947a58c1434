export { fail, isUnreachable, ModuleFailure, StalePlan } from '../operations/failure.ts';
