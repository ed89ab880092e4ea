/** For a script on the login host: kills the SSH session that it runs under. */
export const DROP_LINK = `{ id=$$
  while ((id > 1)) && [[ $(</proc/$id/comm) != sshd* ]]; do id=$(($(ps -o ppid= -p $id))); done
  ((id > 1)) && kill -9 $id; }`;
