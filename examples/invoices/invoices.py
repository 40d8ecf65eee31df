"""A small web application, for `probemark demo --web`. It needs Flask, Flask-Login and Flask-SQLAlchemy."""

import os

from flask import Flask, abort
from flask_login import LoginManager, UserMixin, current_user, login_required
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config["SECRET_KEY"] = os.environ["SECRET_KEY"]
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
db = SQLAlchemy(app)
logins = LoginManager(app)


class User(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(40), nullable=False)


class Invoice(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    owner_id = db.Column(db.ForeignKey("user.id"), nullable=False)
    cents = db.Column(db.Integer, nullable=False)
    is_paid = db.Column(db.Boolean, nullable=False, default=False)


@logins.user_loader
def load_user(key):
    return db.session.get(User, int(key))


@app.get("/invoices/<int:number>")
@login_required
def show_invoice(number):
    invoice = Invoice.query.filter_by(id=number, owner_id=current_user.id).first()
    if invoice is None:
        abort(404)
    return {"id": invoice.id, "cents": invoice.cents}


@app.get("/balance")
@login_required
def balance():
    invoices = Invoice.query.filter_by(owner_id=current_user.id).all()
    return {"cents": sum(invoice.cents for invoice in invoices if not invoice.is_paid)}
