import { joinScripts } from '../../remote/joinScripts';
import copies from './copies.sh';
import own from './own.sh';

export const ownScript = joinScripts(own, { 'copies.sh': copies });
